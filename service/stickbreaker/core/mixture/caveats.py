"""What a fit warns of."""

import numpy as np

from stickbreaker.core.arrays import Matrices
from stickbreaker.core.errors import Caveat
from stickbreaker.core.mixture.columns.preparation import Prepared
from stickbreaker.core.mixture.sampler.diagnostics import Diagnostics
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS
from stickbreaker.core.mixture.sampler.sweep import COUNT


def caveats_of(
    prepared: Prepared, traces: Matrices, diagnostics: Diagnostics, asked: int | None, found: int
) -> list[Caveat]:
    caveats = []
    if not diagnostics.converged:
        message = (
            "The chains disagree, so another seed may give other labels or scores. Setting `n_clusters`, "
            "or more `chains` and `sweeps`, may help."
        )
        caveats.append(Caveat("not_converged", message))
    if traces[..., COUNT].max() == MAX_COMPONENTS:
        message = (
            f"The sampler reached its limit of {MAX_COMPONENTS} components; the posterior may hold more."
        )
        caveats.append(Caveat("component_limit", message))
    if len(prepared.outliers):
        rows = np.flatnonzero(np.isin(prepared.originals, prepared.outliers))
        message = "These rows lie far from all the rest. Check them for errors"
        caveats.append(Caveat("stray_rows", message, tuple(rows.tolist())))
    if asked is not None and found < asked:
        caveats.append(Caveat("fewer_clusters", f"The rows can be told apart into only {found} clusters."))
    return caveats
