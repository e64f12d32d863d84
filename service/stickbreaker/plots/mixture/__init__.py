"""Pictures of a mixture: what sets its clusters apart, and rows that it scores, simulates or fills in."""

from stickbreaker.plots.mixture.blame import Explained, blamed
from stickbreaker.plots.mixture.filled import imputed
from stickbreaker.plots.mixture.fits import fitted
from stickbreaker.plots.mixture.scores import scored
from stickbreaker.plots.mixture.spreads import simulated

__all__ = ["Explained", "blamed", "fitted", "imputed", "scored", "simulated"]
