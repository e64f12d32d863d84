"""One sweep of the sampler: the only door from Python into the chain's compiled steps."""

import math
from typing import NamedTuple

from numpy.random import Generator

from stickbreaker.core.arrays import Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.sampler.blocks import copy
from stickbreaker.core.mixture.sampler.conjugate import draw_component, rebuild, settle
from stickbreaker.core.mixture.sampler.gibbs import collapsed_scan, conditional_scan
from stickbreaker.core.mixture.sampler.hyperparameters import (
    draw_alpha,
    draw_df_and_scale,
    draw_mean_precision,
    draw_strengths,
)
from stickbreaker.core.mixture.sampler.missing import impute
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.split_merge import split_or_merge
from stickbreaker.core.mixture.sampler.state import EMPTY, FIRST, Base, State, census

LOG_LIKELIHOOD, COUNT, ALPHA = range(3)  # the columns of a trace


class Moves(NamedTuple):
    """What a sweep does, in this order. A long sweep is cut into several, so that it can be stopped."""

    rebuild: bool = False
    split_merges: int = 0
    collapsed: bool = False
    draw_components: bool = False
    learn_alpha: bool = False
    learn_base: bool = False
    impute: bool = False
    reseat: bool = True  # whether imputing may also move a row
    conditional: bool = False
    start: int = 0  # the rows that scans and imputation visit
    stop: int = 0
    heat: float = 1.0  # above 1 only while a chain starts: it makes components cheaper


@kernel
def sweep(
    rng: Generator, state: State, process: Process, base: Base, moves: Moves, trace: Matrix
) -> tuple[float, float, float]:
    """Sweep once for each row of `trace`. Return alpha, mean_precision and df; the rest changes in place."""
    rows, posteriors, components, _ = state
    for done in range(len(trace)):
        stale = moves.rebuild
        if stale:
            posteriors.log_constants.fill(math.nan)
        for attempt in range(moves.split_merges + 1):
            if stale:
                rebuild(posteriors, base, rows)
            stale = attempt < moves.split_merges and split_or_merge(rng, state, process, base)
        if moves.collapsed:
            trace[done, LOG_LIKELIHOOD] += collapsed_scan(rng, state, process, base, moves.start, moves.stop)

        count, end = census(posteriors.sizes)
        if moves.learn_base:
            draw_strengths(rng, posteriors, base)  # first, since it integrates the components out
        if moves.draw_components:
            for slot in range(FIRST, end):
                if posteriors.sizes[slot] > 0:
                    draw_component(rng, posteriors, base, slot, components)
        if moves.learn_alpha:
            process = Process(draw_alpha(rng, process, count, len(rows.values)), process.discount)
        if moves.learn_base:
            mean_precision = draw_mean_precision(rng, state, base, moves.heat)
            df = draw_df_and_scale(rng, state, base)
            base = Base(base.mean, mean_precision, df, base.scale, base.shares, base.starts, base.strengths)
            for block in range(len(base.scale)):
                copy(base.scale[block], posteriors.scales[EMPTY, block])
            settle(posteriors, EMPTY)

        if moves.impute:
            impute(rng, state, process, base, moves.reseat, moves.start, moves.stop)
        if moves.conditional:
            trace[done, LOG_LIKELIHOOD] += conditional_scan(
                rng, state, process, base, moves.start, moves.stop
            )
        trace[done, COUNT] = census(posteriors.sizes)[0]
        trace[done, ALPHA] = process.alpha
    return process.alpha, base.mean_precision, base.df
