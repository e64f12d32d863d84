"""Linear algebra on block-diagonal matrices, in plain loops so that every CPU gives the same bits.

A full covariance of d columns is one block of width d, and a diagonal one is d blocks of width 1.
So a matrix has the shape (blocks, width, width), a point has the shape (blocks, width), and each
formula in this package is written once for both.

The *whitener* of a matrix S is the lower-triangular W with W S W' = I, that is S^-1 = W'W.
"""

import math
from typing import Annotated, Any

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Labels, Matrices, Matrix
from stickbreaker.core.compiled import inlined, kernel, lean

MatrixStack = Annotated[NDArray[np.floating[Any]], numba.float64[:, :, :, ::1]]

ROUNDING = 1e-14  # a difference below this share of its terms is rounding error


@lean
def copy(source: Matrix, target: Matrix) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@inlined
def add_outer(matrix: Matrices, weight: float, point: Matrix, centre: Matrix) -> None:
    """Add weight (point - centre)(point - centre)' to the lower triangle of `matrix`."""
    for block in range(point.shape[0]):
        for i in range(point.shape[1]):
            factor = weight * (point[block, i] - centre[block, i])
            for j in range(i + 1):
                matrix[block, i, j] += factor * (point[block, j] - centre[block, j])


@lean
def add_gram(matrix: Matrices, triangle: Matrices) -> None:
    """Add T'T to the lower triangle of `matrix`, for a lower-triangular T."""
    for block in range(len(matrix)):
        for k in range(matrix.shape[1]):
            for i in range(k + 1):
                for j in range(i + 1):
                    matrix[block, i, j] += triangle[block, k, i] * triangle[block, k, j]


@lean
def unwhiten_precision(whitener: Matrices, precision: Matrices) -> None:
    """Write all of W'W."""
    precision.fill(0.0)
    add_gram(precision, whitener)
    for block in range(len(precision)):
        for i in range(precision.shape[1]):
            for j in range(i):
                precision[block, j, i] = precision[block, i, j]


@lean
def whiten_block(matrix: Matrix, whitener: Matrix, width: int) -> float:
    """Write the whitener of the leading `width` rows of `matrix`, and return its log determinant.

    This is Cholesky's factorisation, inverted row by row. It reads only the lower triangle.
    """
    log_determinant = 0.0
    for i in range(width):
        pivot = matrix[i, i]
        for j in range(i):
            whitener[i, j] = 0.0
        for k in range(i):
            factor = 0.0
            for j in range(k + 1):
                factor += whitener[k, j] * matrix[i, j]
            pivot -= factor * factor
            for j in range(k + 1):
                whitener[i, j] -= factor * whitener[k, j]
        whitener[i, i] = 1 / math.sqrt(max(pivot, ROUNDING * matrix[i, i]))
        for j in range(i):
            whitener[i, j] *= whitener[i, i]
        log_determinant += math.log(whitener[i, i])
    return log_determinant


@lean
def whiten(matrix: Matrices, whitener: Matrices) -> float:
    """Write the whitener of `matrix`, and return its log determinant, which is -log|matrix| / 2."""
    log_determinant = 0.0
    for block in range(len(matrix)):
        log_determinant += whiten_block(matrix[block], whitener[block], matrix.shape[1])
    return log_determinant


@inlined
def squared_distance(whitener: Matrices, point: Matrix, centre: Matrix, block: int) -> float:
    """|W (point - centre)|^2 within one block: the squared Mahalanobis distance."""
    total = 0.0
    for i in range(point.shape[1]):
        whitened = 0.0
        for j in range(i + 1):
            whitened += whitener[block, i, j] * (point[block, j] - centre[block, j])
        total += whitened * whitened
    return total


@lean
def condition(
    precision: Matrix, offsets: Floats, gaps: Labels, inner: Matrix, whitener: Matrix, pulls: Floats
) -> tuple[float, float]:
    """The law of a Gaussian's cells `gaps`, given the others, which lie `offsets` from their means.

    Let P be the precision, V the whitener of its rows and columns `gaps`, and y = V (P offsets)[gaps], with 0
    for the gaps' own offsets. The gaps have covariance V'V, and lie -V'y from their means. Leaving them out
    adds log|V| to log|W| and takes |y|^2 from the squared distance: those two are returned.
    V is left in `whitener` and y in `pulls`; `inner` is scratch.
    """
    fall = 0.0
    for gap in range(len(gaps)):
        slope = 0.0
        for j in range(len(offsets)):
            slope += precision[gaps[gap], j] * offsets[j]
        pulls[gap] = slope
        for other in range(gap + 1):
            inner[gap, other] = precision[gaps[gap], gaps[other]]
    log_determinant = whiten_block(inner, whitener, len(gaps))
    for gap in range(len(gaps) - 1, -1, -1):
        whitened = 0.0
        for other in range(gap + 1):
            whitened += whitener[gap, other] * pulls[other]
        pulls[gap] = whitened
        fall += whitened * whitened
    return log_determinant, fall


@lean
def draw_normal(rng: Generator, mean: Matrix, whitener: Matrices, spread: float, point: Matrix) -> None:
    """Draw `point` from N(mean, spread^2 (W'W)^-1), by forward substitution."""
    for block in range(mean.shape[0]):
        for i in range(mean.shape[1]):
            whitened = spread * rng.standard_normal()
            for j in range(i):
                whitened -= whitener[block, i, j] * (point[block, j] - mean[block, j])
            point[block, i] = mean[block, i] + whitened / whitener[block, i, i]


@lean
def draw_wishart(rng: Generator, df: float, whitener: Matrices, triangle: Matrices) -> float:
    """Draw a lower-triangular T with T'T ~ Wishart(df, W'W), and return its log determinant.

    Bartlett's decomposition: T = A W, with chi variates on the diagonal of A and normal ones below.
    """
    width = whitener.shape[1]
    log_determinant = 0.0
    for block in range(len(whitener)):
        for i in range(width):
            chi = math.sqrt(max(2 * rng.standard_gamma((df - (width - 1 - i)) / 2), ROUNDING))
            for j in range(i + 1):
                triangle[block, i, j] = chi * whitener[block, i, j]
            for k in range(i):
                normal = rng.standard_normal()
                for j in range(k + 1):
                    triangle[block, i, j] += normal * whitener[block, k, j]
            log_determinant += math.log(triangle[block, i, i])
    return log_determinant


@lean
def log_multigamma(x: float, width: int) -> float:
    """The log of the multivariate gamma function, without its constant power of pi."""
    total = 0.0
    for i in range(width):
        total += math.lgamma(x - i / 2)
    return total


def whiteners_of(covariances: MatrixStack) -> tuple[MatrixStack, Floats]:
    """The whitener of each matrix, and its log determinant."""
    whiteners, log_determinants = np.zeros(covariances.shape), np.empty(len(covariances))
    _whiten_each(np.ascontiguousarray(covariances), whiteners, log_determinants)
    return whiteners, log_determinants


def precisions_of(whiteners: MatrixStack) -> MatrixStack:
    precisions = np.empty(whiteners.shape)
    _square_each(whiteners, precisions)
    return precisions


def covariances_of(whiteners: MatrixStack) -> MatrixStack:
    covariances = np.empty(whiteners.shape)
    squares = (-1, *whiteners.shape[2:])
    _unwhiten_each(whiteners.reshape(squares), covariances.reshape(squares), np.zeros(squares[1:]))
    return covariances


@kernel
def _whiten_each(matrices: MatrixStack, whiteners: MatrixStack, log_determinants: Floats) -> None:
    for number in range(len(matrices)):
        log_determinants[number] = whiten(matrices[number], whiteners[number])


@kernel
def _square_each(whiteners: MatrixStack, precisions: MatrixStack) -> None:
    for number in range(len(whiteners)):
        unwhiten_precision(whiteners[number], precisions[number])


@kernel
def _unwhiten_each(whiteners: Matrices, matrices: Matrices, root: Matrix) -> None:
    """S = L L', where L is the inverse of W."""
    for number in range(len(whiteners)):
        for i in range(len(root)):
            for j in range(i + 1):
                remainder = 1.0 if i == j else 0.0
                for k in range(j, i):
                    remainder -= whiteners[number, i, k] * root[k, j]
                root[i, j] = remainder / whiteners[number, i, i]
            for j in range(i + 1):
                total = 0.0
                for k in range(j + 1):
                    total += root[i, k] * root[j, k]
                matrices[number, i, j] = matrices[number, j, i] = total
