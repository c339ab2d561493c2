"""`batch`: one verb over many inputs, on workers, with results that a later run can reuse."""
