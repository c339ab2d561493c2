"""The public verbs. They resolve names and files, and pick a strategy. Each folder's main ones are in its `verbs`."""
