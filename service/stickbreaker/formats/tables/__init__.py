"""Files and data frames as one typed table, and the caller's table with an answer added.

Arrow is slow to import, so only the plain descriptions are offered here. `reader` and `writing` do the work.
"""

from stickbreaker.formats.tables.source import Dialect, File, Frame, IgnoredColumn, Options, Source

__all__ = ["Dialect", "File", "Frame", "IgnoredColumn", "Options", "Source"]
