"""The public verbs. They resolve names and files, and pick a strategy."""
