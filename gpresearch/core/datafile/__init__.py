"""Users' data tables, as people save them: delimited text, Excel workbooks and Parquet."""

from gpresearch.core.datafile.dataset import Dataset, read_columns, read_dataset

__all__ = ["Dataset", "read_columns", "read_dataset"]
