"""Pictures of a mixture: what sets its clusters apart, and rows scored against it."""

from stickbreaker.plots.mixture.fits import fitted
from stickbreaker.plots.mixture.scores import scored

__all__ = ["fitted", "scored"]
