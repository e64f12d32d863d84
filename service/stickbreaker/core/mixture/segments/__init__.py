"""What explains the clusters, once every row has a label. Nothing here knows the model."""

from stickbreaker.core.mixture.segments.profiles import Profile, Range
from stickbreaker.core.mixture.segments.segments import Cluster, FittedColumn, Segments, describe

__all__ = ["Cluster", "FittedColumn", "Profile", "Range", "Segments", "describe"]
