"""People round to different steps, so that in one column 1,000 can stand for far more than 1,010 does.

In the fit, a repeated value is as wide as the way to the nearest that is about as common, up to one standard
unit. Otherwise a component would close in on each heap.
"""

from typing import NamedTuple

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.scales import RESOLUTION, Scale, Tally, distances_to_rivals


class Heaps(NamedTuple):
    values: Floats
    widths: Floats

    def widen(self, values: Floats, widths: Floats) -> Floats:
        if not len(self.values):
            return widths
        places = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
        return np.where(self.values[places] == values, np.maximum(widths, self.widths[places]), widths)


def find_heaps(scale: Scale, seen: Tally) -> Heaps:
    if len(seen.values) == 2 or seen.counts.max() == 1:
        return Heaps(np.zeros(0), np.zeros(0))
    widths = np.minimum(distances_to_rivals(scale.intervals(seen.values).middles, seen.counts), 1.0)
    return Heaps(seen.values[widths > RESOLUTION], widths[widths > RESOLUTION])
