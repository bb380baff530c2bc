"""The pseudo-Boolean problems of IOHprofiler. `ioh` itself is imported only when one is made."""

from gpresearch.problems.iohprofiler.named import IOH
from gpresearch.problems.iohprofiler.objects import IOHObject, adopted

__all__ = ["IOH", "IOHObject", "adopted"]
