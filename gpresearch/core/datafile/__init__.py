"""Users' data tables, as people save them: delimited text, Excel workbooks and Parquet."""

from gpresearch.core.datafile.dataset import Dataset, read_columns, read_dataset
from gpresearch.core.datafile.labelled import LabelledRows, read_labelled

__all__ = ["Dataset", "LabelledRows", "read_columns", "read_dataset", "read_labelled"]
