"""Drawing a row's hidden cells together, from one term of their conditional law."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Ints, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel, lean
from stickbreaker.core.mixture.queries.conditional import HIDDEN, Conditional, Joint, Known, level_weights
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, whiten_block
from stickbreaker.core.mixture.sampler.state import Codes


class Recipes(NamedTuple):
    """What a draw needs of each term. Gaps are in the law's order."""

    means: Matrices
    roots: MatrixStack  # V, where V'V is the gaps' scale. With the last gap first, V' is its Cholesky factor.
    freedoms: Matrix  # by block; infinite for a Gaussian
    cumulative: Matrix  # the chance of each level, or an earlier one of its factor
    inner: Matrix  # scratch

    @classmethod
    def room_for(cls, joint: Joint, n_terms: int) -> "Recipes":
        blocks, width, _ = joint.means.shape
        return cls(
            np.empty((n_terms, blocks, width)),
            np.empty((n_terms, blocks, width, width)),
            np.empty((n_terms, blocks)),
            np.empty((n_terms, len(joint.shares))),
            np.empty((width, width)),
        )

    @classmethod
    def of(cls, joint: Joint, known: Known, law: Conditional) -> "Recipes":
        """For every term, where `law` is that of the first row."""
        recipes = cls.room_for(joint, len(law.weights))
        _write_all(joint, known, law, recipes)
        return recipes


@lean
def write_recipe(
    joint: Joint, known: Known, row: int, law: Conditional, term: int, recipes: Recipes, place: int
) -> None:
    draw = 0
    while joint.ends[draw] <= term:
        draw += 1
    is_student = term == joint.ends[draw] - 1
    for block, n_gaps in enumerate(law.n_gaps):
        gaps, widening = law.gaps[block], law.widenings[block, draw] if is_student else 1.0
        recipes.freedoms[place, block] = law.freedoms[block, draw] if is_student else math.inf
        for i in range(n_gaps):
            recipes.means[place, block, i] = law.means[block, gaps[i], term]
            for j in range(i + 1):
                recipes.inner[i, j] = joint.precisions[block, gaps[i], gaps[j], term] / widening**2
        whiten_block(recipes.inner, recipes.roots[place, block], n_gaps)
    for factor, code in enumerate(known.codes[row]):
        if code <= HIDDEN:
            total, below = level_weights(joint, known, row, law, factor, term, law.by_level), 0.0
            for level in range(joint.starts[factor], joint.starts[factor + 1]):
                below += law.by_level[level]
                recipes.cumulative[place, level] = below / total


@inlined
def draw_hidden(
    rng: Generator,
    joint: Joint,
    law: Conditional,
    recipes: Recipes,
    place: int,
    normals: Matrix,
    points: Matrices,
    codes: Codes,
    row: int,
) -> None:
    """Draw the cells that are hidden in a row of `points` and `codes`. `normals` is scratch.

    A score is not drawn. Its normal variate is set so that it comes out as that of the level that was.
    """
    for block in range(points.shape[1]):
        n_gaps, freedom, spread = law.n_gaps[block], recipes.freedoms[place, block], 1.0
        if n_gaps and freedom < math.inf:
            spread = math.sqrt(freedom / (2 * rng.standard_gamma(freedom / 2)))
        for i in range(n_gaps - 1, -1, -1):
            normals[block, i] = (
                0.0 if law.gaps[block, i] < len(joint.scored) else spread * rng.standard_normal()
            )
    for factor in range(codes.shape[1]):
        if codes[row, factor] <= HIDDEN:
            level, chance = joint.starts[factor], rng.random()
            for other in range(np.uint64(level), np.uint64(joint.starts[factor + 1] - 1)):
                level += recipes.cumulative[place, other] <= chance
            codes[row, factor] = level
    for block in range(points.shape[1]):
        count = np.uint64(law.n_gaps[block])  # unsigned, so no check for a negative index
        for turn in range(count):
            own = count - np.uint64(turn + 1)
            point, gap = recipes.means[place, block, own], law.gaps[block, own]
            for later in range(own, count):
                point += recipes.roots[place, block, later, own] * normals[block, later]
            if gap < len(joint.scored):
                score = joint.scores[codes[row, joint.scored[gap]]]
                normals[block, own] = (score - point) / recipes.roots[place, block, own, own]
            points[row, block, gap] = point


@kernel
def draw_rows(
    rng: Generator,
    joint: Joint,
    law: Conditional,
    recipes: Recipes,
    picks: Ints,
    points: Matrices,
    codes: Codes,
) -> None:
    """One row from each picked term."""
    normals = np.empty(points.shape[1:])
    for row, term in enumerate(picks):
        draw_hidden(rng, joint, law, recipes, term, normals, points, codes, row)


@kernel
def _write_all(joint: Joint, known: Known, law: Conditional, recipes: Recipes) -> None:
    for term in range(len(law.weights)):
        write_recipe(joint, known, 0, law, term, recipes, term)
