"""One job over many items: here, in other processes, or on a Dask cluster. docs/batches.md says what is promised."""
