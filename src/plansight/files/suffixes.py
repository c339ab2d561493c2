"""The endings by which files of observations are told apart, in lower case."""

NUMPY = (".npy", ".npz")
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv")
PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt")  # Never opened, since they can run code.
UNREAD = (".xlsx", ".xls", ".ods", ".parquet", ".h5", ".mat")  # Known only so that the error can say what to do.
