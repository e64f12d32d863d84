"""Cutting clusters by planes, when more are asked for than the components can give."""

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.model.fitted import UNDIVIDED, Divisions
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.work import Operation

SHARPNESS = 20.0  # log odds for each standard deviation from the plane
POWER_STEPS = 30


def divide_until(count: int, labels: Ints, points: Matrix, codes: Codes, n_levels: int) -> Divisions:
    """Halve the most scattered cluster across its principal axis, for as long as one has distinct rows.

    The clusters are numbered from 0, and the rows of label -1 are left out.
    """
    n, n_scales = points.shape
    dummies = np.zeros((n, n_levels))
    dummies[np.arange(n)[:, None], codes] = codes > 0
    features, labels, planes = np.hstack([np.nan_to_num(points), dummies]), labels.copy(), []
    scatters = [_scatter(features[labels == cluster]) for cluster in range(labels.max() + 1)]
    while len(scatters) < count and max(scatters) > 1e-9:
        source, target = int(np.argmax(scatters)), len(scatters)
        members = np.flatnonzero(labels == source)
        work.count(Operation.ARITHMETIC, 4 * POWER_STEPS * len(members) * features.shape[1])
        centre = features[members].mean(axis=0)
        axis = _principal_axis(features[members] - centre)
        places = ((features[members] - centre) * axis).sum(axis=1)
        if not places.max() > 0 > places.min():  # the scatter was rounding error
            scatters[source] = 0
            continue
        slopes = axis * SHARPNESS / places.std()
        planes.append((source, target, slopes[:n_scales], slopes[n_scales:], -(slopes * centre).sum()))
        labels[members[places > 0]] = target
        scatters.append(_scatter(features[labels == target]))
        scatters[source] = _scatter(features[labels == source])
    return Divisions(*map(np.array, zip(*planes, strict=True))) if planes else UNDIVIDED


def _scatter(features: Matrix) -> float:
    return float(features.var(axis=0).sum() * len(features)) if len(features) else 0.0


def _principal_axis(offsets: Matrix) -> Floats:
    """By power iteration, from the farthest row."""
    axis = offsets[np.square(offsets).sum(axis=1).argmax()]
    for _ in range(POWER_STEPS):
        axis = axis / np.abs(axis).max()
        axis = ((offsets * axis).sum(axis=1)[:, None] * offsets).sum(axis=0)
    return np.asarray(axis / np.abs(axis).max())
