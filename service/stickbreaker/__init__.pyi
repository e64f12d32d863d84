# Written by `make generated`.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, overload

from numpy.typing import ArrayLike

from stickbreaker.core.errors import InputError as InputError
from stickbreaker.core.errors import StickbreakerWarning as StickbreakerWarning
from stickbreaker.schemas.mixture import MixtureModel
from stickbreaker.jobs.mixture.fit import MixtureFitFileReply
from stickbreaker.jobs.mixture.fit import MixtureFitReply
from stickbreaker.jobs.mixture.impute import MixtureImputeFileReply
from stickbreaker.jobs.mixture.impute import MixtureImputeReply
from stickbreaker.jobs.mixture.predict import MixturePredictFileReply
from stickbreaker.jobs.mixture.predict import MixturePredictReply
from stickbreaker.jobs.mixture.sample import MixtureSampleReply
from stickbreaker.jobs.novelty import ClustersReply
from stickbreaker.jobs.novelty import NoveltyFileReply
from stickbreaker.jobs.novelty import NoveltyReply
from stickbreaker.jobs.posterior import PosteriorReply
from stickbreaker.jobs.posterior import PredictReply
from stickbreaker.jobs.sample import CrpReply
from stickbreaker.jobs.sample import MarginalReply
from stickbreaker.jobs.sample import StickReply
from stickbreaker.jobs.sample import UrnReply
from stickbreaker.jobs.statistics import CompareFileReply
from stickbreaker.jobs.statistics import CompareReply
from stickbreaker.jobs.statistics import StatisticsFileReply
from stickbreaker.jobs.statistics import StatisticsReply

__version__: str

class _Frame(Protocol):
    @property
    def columns(self) -> Any: ...
    def __arrow_c_stream__(self, *arguments: Any, **keywords: Any) -> Any: ...

Table = _Frame | str | PathLike[str]

def load_model(path: str | PathLike[str]) -> MixtureModel:
    """Read a mixture's model: one that `model.save` wrote, or a whole fit reply from any door."""

def prior_clusters(
    *,
    n: int,
    alpha: float | None = None,
    expected_clusters: float | None = None,
    discount: float = 0.0,
    level: float = 0.95,
) -> ClustersReply:
    r"""Give the law of the number of clusters, or the alpha that has a wanted mean.

    The law is listed exactly for n up to 100,000. Above that the interval is approximate, and the mean
    and variance stay exact.

    Args:
        n: How many customers are seated.
        alpha: The concentration: above 0, or above -discount with a discount.
        expected_clusters: In place of `alpha`: the mean number of clusters that is wanted. The reply
            has the alpha that gives it.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        level: The probability that each equal-tailed interval holds.
    """

def sample_crp(
    *,
    alpha: float,
    n: int,
    discount: float = 0.0,
    draws: int = 1,
    first_draw: int = 0,
    seed: int | None = None,
) -> CrpReply:
    r"""Draw random partitions from the Chinese restaurant process.

    Args:
        alpha: The concentration: above 0, or above -discount with a discount.
        n: How many customers each draw seats.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        draws: How many independent draws to make.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
    """

def sample_marginal(
    *,
    alpha: float,
    base: Mapping[str, Any] | None = None,
    edges: ArrayLike | None = None,
    groups: Sequence[ArrayLike | Sequence[str]] | None = None,
    draws: int = 1,
    first_draw: int = 0,
    seed: int | None = None,
    level: float = 0.95,
) -> MarginalReply:
    r"""Draw the masses that the process gives to the cells of a partition.

    They are Dirichlet, with concentration alpha H(A) for a cell A. A categorical base needs neither
    `edges` nor `groups`: it gets a cell for each value, in the order given.

    Args:
        alpha: The total concentration, over all cells.
        base: The base distribution, such as {"type": "uniform"}. The standard normal if omitted.
        edges: Increasing numbers that make the cells (-inf, e1], (e1, e2], ..., (ek, inf).
        groups: In place of `edges`: lists of values. Each makes a cell, and a last cell has everything
            else.
        draws: How many independent draws to make.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
        level: The probability that each equal-tailed interval holds.
    """

def sample_stick(
    *,
    alpha: float,
    discount: float = 0.0,
    base: Mapping[str, Any] | None = None,
    draws: int = 1,
    first_draw: int = 0,
    seed: int | None = None,
    tolerance: float | None = None,
    truncation: int | None = None,
) -> StickReply:
    r"""Draw random measures by stick-breaking.

    Atoms come in stick order. Breaking stops at `tolerance` or `truncation`, and one last atom takes the
    mass left, so the weights sum to 1. With neither field the tolerance is 1e-8, or with a discount the
    finest power of ten that needs about 10,000 atoms or fewer.

    Args:
        alpha: The concentration: above 0, or above -discount with a discount.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        base: The base distribution, such as {"type": "uniform"}. The standard normal if omitted.
        draws: How many independent draws to make.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
        tolerance: Stick-breaking stops once the mass left is at most this.
        truncation: The exact number of atoms in each draw, in place of `tolerance`.
    """

def sample_urn(
    *,
    alpha: float,
    n: int,
    discount: float = 0.0,
    base: Mapping[str, Any] | None = None,
    draws: int = 1,
    first_draw: int = 0,
    seed: int | None = None,
) -> UrnReply:
    r"""Draw sequences from the Polya urn.

    This is the restaurant, with a value from the base on each table.

    Args:
        alpha: The concentration: above 0, or above -discount with a discount.
        n: How many values each draw has.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        base: The base distribution, such as {"type": "uniform"}. The standard normal if omitted.
        draws: How many independent draws to make.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
    """

def posterior(
    *,
    alpha: float,
    observations: ArrayLike | Sequence[str] | None = None,
    counts: ArrayLike | None = None,
    draws: int = 0,
    first_draw: int = 0,
    seed: int | None = None,
    base: Mapping[str, Any] | None = None,
    at: ArrayLike | None = None,
    edges: ArrayLike | None = None,
    groups: Sequence[ArrayLike | Sequence[str]] | None = None,
    level: float = 0.95,
    tolerance: float = 1e-08,
) -> PosteriorReply:
    r"""Update a Dirichlet process with observations.

    The reply's `alpha` and `base` are a prior: send them, with only new observations and no discount,
    wherever `base` is accepted.

    Args:
        alpha: The prior's concentration. 0 is the Bayesian bootstrap, which needs an observation and no
            base.
        observations: The values that were seen, in any order: all numbers, all strings, or all vectors
            of one length.
        counts: How often each observation occurred. Once if omitted.
        draws: How many random measures to draw from the posterior.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
        base: The prior's base distribution, such as {"type": "normal"}. If omitted it is `unseen`: new
            values that have no name yet.
        at: The points at which to report the CDF.
        edges: Increasing numbers that make the cells (-inf, e1], (e1, e2], ..., (ek, inf).
        groups: In place of `edges`: lists of values. Each makes a cell, and a last cell has everything
            else.
        level: The probability that each equal-tailed interval holds.
        tolerance: Stick-breaking stops once the mass left is at most this.
    """

@overload
def posterior_compare(
    table: Table,
    /,
    *,
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    alpha: float | None = None,
    base: Mapping[str, Any] | None = None,
    cap: float | str | None = None,
    per: Literal['row', 'unit'] = 'row',
    level: float = 0.95,
    simulations: int = 4000,
    seed: int | None = None,
    statistics: Sequence[str] = ['mean'],
    column: str | None = None,
    count_column: str | None = None,
    unit_column: str | None = None,
    weight_column: str | None = None,
    denominator_column: str | None = None,
    covariate_column: str | None = None,
    edge_column: str | None = None,
    cumulative: bool = False,
    baseline: str | None = None,
    sample_column: str | None = None,
) -> CompareFileReply:
    r"""Say whether one sample beats another, and by how much.

    There is one comparison for each statistic and sample. Samples that share `units` are paired.

    Args:
        table: A data frame, or a file's path.
        samples: The samples to compare: two or more.
        alpha: The prior's weight. If omitted, the prior allows for what the sample has not shown, and
            `level` is met in repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the
            concentration of `base`.
        base: The prior guess at the distribution, such as {"type": "normal"}. Needed when alpha is
            above 0.
        cap: A ceiling to which larger values are lowered: a number, or a percentile of the pooled
            samples such as `p99`.
        per: What one observation is: a `row`, or the total of a `unit`, such as a user's revenue.
        level: The probability that each equal-tailed interval holds.
        simulations: How many posterior draws to use where an answer is not exact. More give steadier
            digits.
        seed: The random seed, which fixes the result. Picked if omitted.
        statistics: What to estimate: `mean`, `std`, `median`, a percentile such as `p95`, or a share
            such as `above:200` or `below:200`.
        baseline: The name of the sample that the others are set against. The first if omitted.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column of measured numbers. Needed if several columns hold numbers.
        count_column: A column that says how often each row occurred.
        unit_column: A column that says whose each row is, such as a user.
        weight_column: A column of survey or importance weights.
        denominator_column: A column of denominators, which makes `mean` a ratio of sums.
        covariate_column: A column of values from before the experiment, which adjust a comparison.
        edge_column: In place of `column`: a column with each bucket's upper edge. The last may be +Inf.
        cumulative: Whether the buckets' counts are running totals, as Prometheus gives them.
        sample_column: The column that names each row's sample. Needed if several columns are left to
            choose from.
    """

@overload
def posterior_compare(
    *,
    samples: Sequence[Mapping[str, Any]],
    alpha: float | None = None,
    base: Mapping[str, Any] | None = None,
    cap: float | str | None = None,
    per: Literal['row', 'unit'] = 'row',
    level: float = 0.95,
    simulations: int = 4000,
    seed: int | None = None,
    statistics: Sequence[str] = ['mean'],
    baseline: str | None = None,
) -> CompareReply:
    r"""Say whether one sample beats another, and by how much.

    There is one comparison for each statistic and sample. Samples that share `units` are paired.

    Args:
        table: A data frame, or a file's path.
        samples: The samples to compare: two or more.
        alpha: The prior's weight. If omitted, the prior allows for what the sample has not shown, and
            `level` is met in repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the
            concentration of `base`.
        base: The prior guess at the distribution, such as {"type": "normal"}. Needed when alpha is
            above 0.
        cap: A ceiling to which larger values are lowered: a number, or a percentile of the pooled
            samples such as `p99`.
        per: What one observation is: a `row`, or the total of a `unit`, such as a user's revenue.
        level: The probability that each equal-tailed interval holds.
        simulations: How many posterior draws to use where an answer is not exact. More give steadier
            digits.
        seed: The random seed, which fixes the result. Picked if omitted.
        statistics: What to estimate: `mean`, `std`, `median`, a percentile such as `p95`, or a share
            such as `above:200` or `below:200`.
        baseline: The name of the sample that the others are set against. The first if omitted.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column of measured numbers. Needed if several columns hold numbers.
        count_column: A column that says how often each row occurred.
        unit_column: A column that says whose each row is, such as a user.
        weight_column: A column of survey or importance weights.
        denominator_column: A column of denominators, which makes `mean` a ratio of sums.
        covariate_column: A column of values from before the experiment, which adjust a comparison.
        edge_column: In place of `column`: a column with each bucket's upper edge. The last may be +Inf.
        cumulative: Whether the buckets' counts are running totals, as Prometheus gives them.
        sample_column: The column that names each row's sample. Needed if several columns are left to
            choose from.
    """

@overload
def posterior_statistics(
    table: Table,
    /,
    *,
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    alpha: float | None = None,
    base: Mapping[str, Any] | None = None,
    cap: float | str | None = None,
    per: Literal['row', 'unit'] = 'row',
    level: float = 0.95,
    simulations: int = 4000,
    seed: int | None = None,
    statistics: Sequence[str] = ['mean', 'median'],
    column: str | None = None,
    count_column: str | None = None,
    unit_column: str | None = None,
    weight_column: str | None = None,
    denominator_column: str | None = None,
    covariate_column: str | None = None,
    edge_column: str | None = None,
    cumulative: bool = False,
) -> StatisticsFileReply:
    r"""Say how sure a mean, a spread, a percentile or a share is.

    By default the interval allows for what the sample has not shown. With alpha 0 it is the plain Bayesian
    bootstrap's.

    Args:
        table: A data frame, or a file's path. An array stands for `observations`.
        observations: The measured numbers, in any order. Optional only with `edges`, or alpha above 0.
        counts: How often each observation occurred; or with `edges`, each cell's count.
        units: Whose each row is, such as a user. A unit's rows share one weight, in every sample.
        weights: A survey or importance weight for each observation. Their scale never matters.
        denominators: A denominator for each observation, which makes `mean` a ratio of sums, such as
            clicks per view.
        covariates: For each observation, a value from before the experiment, which adjusts a comparison
            (CUPED).
        edges: In place of `observations`: buckets (-inf, e1], ..., (ek, inf), with k + 1 `counts`.
        cumulative: Whether the buckets' counts are running totals, as Prometheus gives them.
        alpha: The prior's weight. If omitted, the prior allows for what the sample has not shown, and
            `level` is met in repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the
            concentration of `base`.
        base: The prior guess at the distribution, such as {"type": "normal"}. Needed when alpha is
            above 0.
        cap: A ceiling to which larger values are lowered: a number, or a percentile of the pooled
            samples such as `p99`.
        per: What one observation is: a `row`, or the total of a `unit`, such as a user's revenue.
        level: The probability that each equal-tailed interval holds.
        simulations: How many posterior draws to use where an answer is not exact. More give steadier
            digits.
        seed: The random seed, which fixes the result. Picked if omitted.
        statistics: What to estimate: `mean`, `std`, `median`, a percentile such as `p95`, or a share
            such as `above:200` or `below:200`.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column of measured numbers. Needed if several columns hold numbers.
        count_column: A column that says how often each row occurred.
        unit_column: A column that says whose each row is, such as a user.
        weight_column: A column of survey or importance weights.
        denominator_column: A column of denominators, which makes `mean` a ratio of sums.
        covariate_column: A column of values from before the experiment, which adjust a comparison.
        edge_column: In place of `column`: a column with each bucket's upper edge. The last may be +Inf.
    """

@overload
def posterior_statistics(
    array: ArrayLike | Sequence[Any] | None = None,
    /,
    *,
    observations: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    units: ArrayLike | Sequence[str] | None = None,
    weights: ArrayLike | None = None,
    denominators: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    edges: ArrayLike | None = None,
    cumulative: bool = False,
    alpha: float | None = None,
    base: Mapping[str, Any] | None = None,
    cap: float | str | None = None,
    per: Literal['row', 'unit'] = 'row',
    level: float = 0.95,
    simulations: int = 4000,
    seed: int | None = None,
    statistics: Sequence[str] = ['mean', 'median'],
) -> StatisticsReply:
    r"""Say how sure a mean, a spread, a percentile or a share is.

    By default the interval allows for what the sample has not shown. With alpha 0 it is the plain Bayesian
    bootstrap's.

    Args:
        table: A data frame, or a file's path. An array stands for `observations`.
        observations: The measured numbers, in any order. Optional only with `edges`, or alpha above 0.
        counts: How often each observation occurred; or with `edges`, each cell's count.
        units: Whose each row is, such as a user. A unit's rows share one weight, in every sample.
        weights: A survey or importance weight for each observation. Their scale never matters.
        denominators: A denominator for each observation, which makes `mean` a ratio of sums, such as
            clicks per view.
        covariates: For each observation, a value from before the experiment, which adjusts a comparison
            (CUPED).
        edges: In place of `observations`: buckets (-inf, e1], ..., (ek, inf), with k + 1 `counts`.
        cumulative: Whether the buckets' counts are running totals, as Prometheus gives them.
        alpha: The prior's weight. If omitted, the prior allows for what the sample has not shown, and
            `level` is met in repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the
            concentration of `base`.
        base: The prior guess at the distribution, such as {"type": "normal"}. Needed when alpha is
            above 0.
        cap: A ceiling to which larger values are lowered: a number, or a percentile of the pooled
            samples such as `p99`.
        per: What one observation is: a `row`, or the total of a `unit`, such as a user's revenue.
        level: The probability that each equal-tailed interval holds.
        simulations: How many posterior draws to use where an answer is not exact. More give steadier
            digits.
        seed: The random seed, which fixes the result. Picked if omitted.
        statistics: What to estimate: `mean`, `std`, `median`, a percentile such as `p95`, or a share
            such as `above:200` or `below:200`.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column of measured numbers. Needed if several columns hold numbers.
        count_column: A column that says how often each row occurred.
        unit_column: A column that says whose each row is, such as a user.
        weight_column: A column of survey or importance weights.
        denominator_column: A column of denominators, which makes `mean` a ratio of sums.
        covariate_column: A column of values from before the experiment, which adjust a comparison.
        edge_column: In place of `column`: a column with each bucket's upper edge. The last may be +Inf.
    """

def predict(
    *,
    alpha: float,
    observations: ArrayLike | Sequence[str] | None = None,
    counts: ArrayLike | None = None,
    draws: int = 1,
    first_draw: int = 0,
    seed: int | None = None,
    base: Mapping[str, Any] | None = None,
    at: ArrayLike | None = None,
    discount: float = 0.0,
    steps: int = 0,
) -> PredictReply:
    r"""Give the probability of each value coming next, and draw whole futures.

    A draw is the next `steps` values, each conditioned on those before it.

    Args:
        alpha: The prior's concentration: above -discount, or 0 for the Bayesian bootstrap.
        observations: The values that were seen, in any order: all numbers, all strings, or all vectors
            of one length.
        counts: How often each observation occurred. Once if omitted.
        draws: How many independent draws to make.
        first_draw: The number of the first draw, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
        base: The prior's base distribution, such as {"type": "normal"}. If omitted it is `unseen`: new
            values that have no name yet.
        at: The points at which to report the CDF.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        steps: How many values each draw looks ahead. With 0 there are no draws.
    """

@overload
def predict_novelty(
    table: Table,
    /,
    *,
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    method: Literal['flexible', 'pitman_yor'] | None = None,
    alpha: float | None = None,
    discount: float | None = None,
    future: ArrayLike | None = None,
    level: float = 0.95,
    column: str | None = None,
    count_column: str | None = None,
) -> NoveltyFileReply:
    r"""Forecast how many kinds not yet seen the next observations will bring.

    The default method averages over power laws, finite populations and the shapes between them. With
    `pitman_yor`, an omitted `alpha` or `discount` is fitted by maximum likelihood, and the intervals carry
    its uncertainty. There is no seed: the reply is fixed.

    Args:
        table: A data frame, or a file's path. An array stands for `observations`.
        observations: The values that were seen, in any order: all numbers, all strings, or all vectors
            of one length.
        counts: How often each observation occurred; or with no `observations`, how often each kind did.
        method: How to forecast. `flexible` lets the data bend the power law, so that it can see a
            population running out. `pitman_yor` keeps to the power law. If omitted: `pitman_yor` when
            `alpha` or `discount` is given, and otherwise `flexible`.
        alpha: The concentration. Giving it selects `pitman_yor`. Fitted if omitted.
        discount: The Pitman-Yor discount. Giving it selects `pitman_yor`. Fitted if omitted.
        future: The horizons, each a number of further observations. If omitted, as many again as were
            seen.
        level: The probability that each equal-tailed interval holds.
        histogram: In place of `observations` and `counts`: how many kinds were seen once, twice and so
            on.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column that has each row's kind. Needed if there are several columns.
        count_column: A column that says how often each row occurred.
    """

@overload
def predict_novelty(
    array: ArrayLike | Sequence[Any] | None = None,
    /,
    *,
    observations: ArrayLike | Sequence[str] | None = None,
    counts: ArrayLike | None = None,
    method: Literal['flexible', 'pitman_yor'] | None = None,
    alpha: float | None = None,
    discount: float | None = None,
    future: ArrayLike | None = None,
    level: float = 0.95,
    histogram: Sequence[Mapping[str, Any]] | None = None,
) -> NoveltyReply:
    r"""Forecast how many kinds not yet seen the next observations will bring.

    The default method averages over power laws, finite populations and the shapes between them. With
    `pitman_yor`, an omitted `alpha` or `discount` is fitted by maximum likelihood, and the intervals carry
    its uncertainty. There is no seed: the reply is fixed.

    Args:
        table: A data frame, or a file's path. An array stands for `observations`.
        observations: The values that were seen, in any order: all numbers, all strings, or all vectors
            of one length.
        counts: How often each observation occurred; or with no `observations`, how often each kind did.
        method: How to forecast. `flexible` lets the data bend the power law, so that it can see a
            population running out. `pitman_yor` keeps to the power law. If omitted: `pitman_yor` when
            `alpha` or `discount` is given, and otherwise `flexible`.
        alpha: The concentration. Giving it selects `pitman_yor`. Fitted if omitted.
        discount: The Pitman-Yor discount. Giving it selects `pitman_yor`. Fitted if omitted.
        future: The horizons, each a number of further observations. If omitted, as many again as were
            seen.
        level: The probability that each equal-tailed interval holds.
        histogram: In place of `observations` and `counts`: how many kinds were seen once, twice and so
            on.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
        column: The column that has each row's kind. Needed if there are several columns.
        count_column: A column that says how often each row occurred.
    """

@overload
def mixture_fit(
    table: Table,
    /,
    *,
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    types: Mapping[str, Any] | None = None,
    weights: ArrayLike | None = None,
    weight_column: str | None = None,
    n_clusters: int | None = None,
    keep_samples: bool = False,
    alpha: float | None = None,
    discount: float = 0,
    covariance_type: Literal['auto', 'full', 'diagonal'] = 'auto',
    prior: Mapping[str, Any] | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    burn_in: int | None = None,
    level: float = 0.95,
    seed: int | None = None,
    columns: Sequence[str] | None = None,
) -> MixtureFitFileReply:
    r"""Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture to numbers, categories and dates, by MCMC. Only `rows` or `data` is
    required, in any units. Keep the reply's `model` to score new rows with /mixture/predict.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        types: From a column's name to its type: number, integer, category, date or ignore. The rest are
            inferred. In a form or a flag, also `name=type`, repeated.
        weights: A relative weight for each row, 0 or more.
        weight_column: The column that holds the rows' weights.
        n_clusters: How many clusters to report. Found out if omitted. It changes labels, never the
            density.
        keep_samples: Whether to add `samples`: the raw partitions and traces.
        alpha: The concentration: a larger one favours more components. Learned if omitted.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        covariance_type: Whether a component's numbers may be correlated (`full`) or not (`diagonal`).
            `auto` is `full` for up to 64 columns of numbers, given a `prior` or three rows for each.
        prior: A fixed Normal-inverse-Wishart base, for a table of numbers. Learned if omitted.
        chains: How many independent chains to run. If omitted, 4, or 2 for a large table.
        sweeps: How many sweeps each chain keeps. Chosen for the table if omitted.
        burn_in: How many sweeps each chain first discards. Chosen for the table if omitted.
        level: The probability that each equal-tailed interval holds.
        seed: The random seed, which fixes the result. Picked if omitted.
        columns: With `rows`, the keys to fit: all but identifiers and free text if omitted. With
            `data`, a name for each column.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """

@overload
def mixture_fit(
    array: ArrayLike | Sequence[Any] | None = None,
    /,
    *,
    data: ArrayLike | Sequence[Any] | Sequence[ArrayLike | Sequence[Any]] | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    types: Mapping[str, Any] | None = None,
    weights: ArrayLike | None = None,
    weight_column: str | None = None,
    n_clusters: int | None = None,
    keep_samples: bool = False,
    alpha: float | None = None,
    discount: float = 0,
    covariance_type: Literal['auto', 'full', 'diagonal'] = 'auto',
    prior: Mapping[str, Any] | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    burn_in: int | None = None,
    level: float = 0.95,
    seed: int | None = None,
    columns: Sequence[str] | None = None,
) -> MixtureFitReply:
    r"""Cluster rows without being told how many clusters there are.

    Fits a Dirichlet-process mixture to numbers, categories and dates, by MCMC. Only `rows` or `data` is
    required, in any units. Keep the reply's `model` to score new rows with /mixture/predict.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        types: From a column's name to its type: number, integer, category, date or ignore. The rest are
            inferred. In a form or a flag, also `name=type`, repeated.
        weights: A relative weight for each row, 0 or more.
        weight_column: The column that holds the rows' weights.
        n_clusters: How many clusters to report. Found out if omitted. It changes labels, never the
            density.
        keep_samples: Whether to add `samples`: the raw partitions and traces.
        alpha: The concentration: a larger one favours more components. Learned if omitted.
        discount: The Pitman-Yor discount; 0 is the Dirichlet process.
        covariance_type: Whether a component's numbers may be correlated (`full`) or not (`diagonal`).
            `auto` is `full` for up to 64 columns of numbers, given a `prior` or three rows for each.
        prior: A fixed Normal-inverse-Wishart base, for a table of numbers. Learned if omitted.
        chains: How many independent chains to run. If omitted, 4, or 2 for a large table.
        sweeps: How many sweeps each chain keeps. Chosen for the table if omitted.
        burn_in: How many sweeps each chain first discards. Chosen for the table if omitted.
        level: The probability that each equal-tailed interval holds.
        seed: The random seed, which fixes the result. Picked if omitted.
        columns: With `rows`, the keys to fit: all but identifiers and free text if omitted. With
            `data`, a name for each column.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """

@overload
def mixture_predict(
    table: Table,
    /,
    *,
    model: MixtureModel | Mapping[str, Any],
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    level: float = 0.95,
    explain: bool = False,
) -> MixturePredictFileReply:
    r"""Score rows against a fitted mixture: their density, how unusual they are, and their cluster.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        model: The `model` of a /mixture/fit reply.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        columns: Your names for the model's columns, in its order, if the keys of `rows` differ from
            them.
        level: The probability that each equal-tailed interval holds.
        explain: Whether to add `reasons`: the cells that make each row odd.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """

@overload
def mixture_predict(
    array: ArrayLike | Sequence[Any] | None = None,
    /,
    *,
    model: MixtureModel | Mapping[str, Any],
    data: ArrayLike | Sequence[Any] | Sequence[ArrayLike | Sequence[Any]] | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    columns: Sequence[str] | None = None,
    level: float = 0.95,
    explain: bool = False,
) -> MixturePredictReply:
    r"""Score rows against a fitted mixture: their density, how unusual they are, and their cluster.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        model: The `model` of a /mixture/fit reply.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        columns: Your names for the model's columns, in its order, if the keys of `rows` differ from
            them.
        level: The probability that each equal-tailed interval holds.
        explain: Whether to add `reasons`: the cells that make each row odd.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """

def mixture_sample(
    *,
    model: MixtureModel | Mapping[str, Any],
    n: int = 1,
    given: Mapping[str, Any] | None = None,
    first_row: int = 0,
    seed: int | None = None,
) -> MixtureSampleReply:
    r"""Simulate new rows from a fitted mixture, with some of their cells fixed if you wish.

    Rows come from the posterior predictive. Row i depends only on the seed, on i, on the model and on
    `given`. NDJSON, Arrow and CSV have each row's label as a `cluster` column. This is not anonymisation.

    Args:
        model: The `model` of a /mixture/fit reply.
        n: How many rows to simulate.
        given: Cells that every row has, by column. The rest are drawn given these. Null leaves a cell
            free. In a flag, also `name=value`, repeated.
        first_row: The number of the first row, from 0. Shard a large job by this.
        seed: The random seed, which fixes the result. Picked if omitted.
    """

@overload
def mixture_impute(
    table: Table,
    /,
    *,
    separator: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    types: Mapping[str, Any] | None = None,
    level: float = 0.95,
    imputations: int = 0,
    seed: int | None = None,
    model: MixtureModel | Mapping[str, Any] | None = None,
) -> MixtureImputeFileReply:
    r"""Fill in missing cells, each with an interval or with the probability of every category.

    With no `model`, the rows are fitted first. To predict one of a model's columns, leave it out of the
    rows. Your own cells and your other columns come back as they were.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        columns: With a model, your names for its columns, in its order. With none, the columns to fit
            and fill, or names for those of `data`.
        types: With no model: from a column's name to its type, which is number, integer, category, date
            or ignore. The rest are inferred. In a form or a flag, also `name=type`, repeated.
        level: The probability that each equal-tailed interval holds.
        imputations: How many random fillings to add, for multiple imputation.
        seed: The random seed, which fixes the result. Picked if omitted.
        model: The `model` of a /mixture/fit reply. If omitted, the rows are fitted first.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """

@overload
def mixture_impute(
    array: ArrayLike | Sequence[Any] | None = None,
    /,
    *,
    data: ArrayLike | Sequence[Any] | Sequence[ArrayLike | Sequence[Any]] | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    columns: Sequence[str] | None = None,
    types: Mapping[str, Any] | None = None,
    level: float = 0.95,
    imputations: int = 0,
    seed: int | None = None,
    model: MixtureModel | Mapping[str, Any] | None = None,
) -> MixtureImputeReply:
    r"""Fill in missing cells, each with an interval or with the probability of every category.

    With no `model`, the rows are fitted first. To predict one of a model's columns, leave it out of the
    rows. Your own cells and your other columns come back as they were.

    Args:
        table: A data frame, or a file's path. An array stands for `data`. A list of dicts stands for
            `rows`.
        data: The table as numbers, or as lists of numbers of one length, in place of `rows`. Null is a
            missing cell.
        rows: The table, as an object for each row, in place of `data`. A cell is a number, text, a
            boolean or an ISO 8601 date. Null or an absent key is a missing cell.
        columns: With a model, your names for its columns, in its order. With none, the columns to fit
            and fill, or names for those of `data`.
        types: With no model: from a column's name to its type, which is number, integer, category, date
            or ignore. The rest are inferred. In a form or a flag, also `name=type`, repeated.
        level: The probability that each equal-tailed interval holds.
        imputations: How many random fillings to add, for multiple imputation.
        seed: The random seed, which fixes the result. Picked if omitted.
        model: The `model` of a /mixture/fit reply. If omitted, the rows are fitted first.
        separator: What is between cells: one character, or comma, semicolon, tab, bar, space or none.
            Found out if omitted.
        skip_rows: How many lines are above the table. Found out if omitted.
        header: Whether the first row names the columns. Found out if omitted.
        decimal: The decimal mark: point or comma. Found out if omitted.
        encoding: The text's encoding, such as windows-1252. UTF-8 if omitted.
        sheet: A workbook's sheet, by name or by position from 1. The first if omitted.
        missing: More words that mean a missing cell.
    """
