"""`recognize`, `sample`, `fit` and `plan`: `verbs` hands each to the module for its kind of model."""
