"""The mixture as a scikit-learn estimator, which stands in for `BayesianGaussianMixture`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

import stickbreaker as sb
from stickbreaker.core.arrays import Flags, Floats, Ints, Matrices, Matrix
from stickbreaker.core.cpus import available_cpus
from stickbreaker.core.mixture.queries.densities import evaluate
from stickbreaker.core.work import Work
from stickbreaker.jobs import load
from stickbreaker.jobs.mixture.fit import MixtureFitReply
from stickbreaker.jobs.mixture.predict import MixturePredictRequest
from stickbreaker.library.arguments import call_of
from stickbreaker.schemas.results import DataWarning

try:
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state, check_scalar
    from sklearn.utils._param_validation import Interval, StrOptions
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "stickbreaker.sklearn needs scikit-learn 1.6 or later. Install stickbreaker with its `sklearn` "
        "extra, or run `pip install --upgrade scikit-learn`."
    ) from error

__all__ = ["DirichletProcessMixture"]

_Reply = TypeVar("_Reply")
_SAMPLED_AS = {"auto": "auto", "full": "full", "tied": "full", "diag": "diagonal", "spherical": "diagonal"}
_COUNT, _POSITIVE = Interval(Integral, 1, None, closed="left"), Interval(Real, 0, None, closed="neither")


@dataclass(eq=False, repr=False, kw_only=True)
class DirichletProcessMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A Dirichlet-process mixture, fitted by MCMC. It takes every argument of `BayesianGaussianMixture`.

    X is an array of numbers, or a data frame that may also hold categories and dates. Cells may be missing.
    What scikit-learn calls a component is a cluster here, and one cluster may take several Gaussians.

    Parameters
    ----------
    n_components : int, default=None
        The most clusters to report, even with `n_clusters`. If more are found, the fit is repeated.
    covariance_type : {"auto", "full", "diag", "tied", "spherical"}, default="auto"
        "tied" and "spherical" are fitted as "full" and "diag", with a warning.
    weight_concentration_prior : float, default=None
        `alpha`, which is learned if None.
    weight_concentration_prior_type : {"dirichlet_process", "dirichlet_distribution"}
        The second stands for the process of the same total concentration, `n_components` times the above.
    mean_prior, mean_precision_prior, degrees_of_freedom_prior, covariance_prior : default=None
        The base is learned if all are None. Otherwise it is fixed, with scikit-learn's defaults for the rest.
    random_state : int, RandomState or None, default=None
        An int is the library's `seed`.
    n_clusters, types, discount, chains, sweeps, burn_in
        As in `stickbreaker.mixture_fit`.
    tol, reg_covar, max_iter, n_init, init_params, warm_start, verbose, verbose_interval
        These steer variational EM, and have no effect.

    Attributes
    ----------
    n_components_ : int
        How many clusters were found. They are numbered by falling size.
    weights_, means_, covariances_, precisions_, precisions_cholesky_ : ndarray
        Each cluster's share, and the moments of its rows, with NaN for categories and dates. They summarise
        the clusters, and do not define the density. Their shapes follow `covariance_type`.
    converged_ : bool
        False where another seed may well give other labels or scores.
    n_iter_ : int
        The sweeps that each chain kept.
    clusters_, model_
        The `clusters` and `model` of `stickbreaker.mixture_fit`.
    n_features_in_, feature_names_in_
        As in any estimator.
    """

    n_components: int | None = None
    covariance_type: str = "auto"
    weight_concentration_prior_type: str = "dirichlet_process"
    weight_concentration_prior: float | None = None
    mean_precision_prior: float | None = None
    mean_prior: Any = None
    degrees_of_freedom_prior: float | None = None
    covariance_prior: Any = None
    random_state: int | np.random.RandomState | None = None
    n_clusters: int | None = None
    types: dict[str, Any] | None = None
    discount: float = 0.0
    chains: int | None = None
    sweeps: int | None = None
    burn_in: int | None = None
    tol: float = 1e-3
    reg_covar: float = 1e-6
    max_iter: int = 100
    n_init: int = 1
    init_params: str = "kmeans"
    warm_start: bool = False
    verbose: int = 0
    verbose_interval: int = 10

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {  # the library checks its own fields
        "n_components": [_COUNT, None],
        "covariance_type": [StrOptions(set(_SAMPLED_AS))],
        "weight_concentration_prior_type": [StrOptions({"dirichlet_process", "dirichlet_distribution"})],
        "weight_concentration_prior": [_POSITIVE, None],
        "mean_precision_prior": [_POSITIVE, None],
        "mean_prior": ["array-like", None],
        "degrees_of_freedom_prior": [_POSITIVE, None],
        "covariance_prior": ["array-like", _POSITIVE, None],
        "random_state": ["random_state"],
        "n_clusters": [_COUNT, None],
        "types": [dict, None],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the mixture. `y` is ignored."""
        self._check_parameters()
        rows, names = self._read(X, reset=True)
        fit = self._fit_within_bound(rows, self._fields(rows, names))
        self.model_, self.clusters_, self.n_components_ = fit.model, fit.clusters, len(fit.clusters)
        self.converged_, self.n_iter_ = fit.diagnostics.converged, fit.diagnostics.sweeps
        self._library = type(rows).__module__.partition(".")[0]
        self._set_moments(np.array([column.type in ("number", "integer") for column in fit.columns]))
        _pass_on(fit.warnings)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit the mixture, and give each row's cluster."""
        return self.fit(X).predict(X)

    def predict(self, X: Any) -> Ints:
        """Each row's likeliest cluster. It is never -1: `score_samples` finds the rows that suit none."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels

    def predict_proba(self, X: Any) -> Matrix:
        """The probability of each cluster, given that the row is from one of them."""
        check_is_fitted(self)
        rows, names = self._read(X)
        request = call_of(load("mixture_predict"), rows, {"model": self.model_, "columns": names}).request
        assert isinstance(request, MixturePredictRequest)
        # The job's own probabilities leave room for a new cluster, so far from the data they are all 0.
        model, given = self.model_.fitted, request.given
        coded = model.coding.encode(model.coding.cells_of(given.table))
        shares = Work(available_cpus()).run(evaluate, model.terms, coded, model.divisions).shares
        return given.among_blanks(shares, self.weights_)

    def score_samples(self, X: Any) -> Floats:
        """Each row's log density under the posterior predictive, over the cells that it has."""
        check_is_fitted(self)
        rows, names = self._read(X)
        scores = _quietly(sb.mixture_predict, rows, model=self.model_, columns=names)
        _pass_on(scores.warnings)
        return np.array(scores.log_density)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log density of the rows. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Any, Ints]:
        """New rows from the posterior predictive, and the cluster of each, which is -1 for a new one.

        Rows of numbers are an array. With categories or dates, they are the kind of frame that was fitted.
        """
        check_is_fitted(self)
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        drawn = sb.mixture_sample(model=self.model_, n=n_samples, seed=self._seed())
        rows, labels = drawn.rows, np.array(drawn.labels, np.int64)
        if self._library == "numpy" or not np.isnan(self.means_).any():
            return np.column_stack([np.asarray(column, np.float64) for column in rows.columns]), labels
        if self._library == "polars":
            return import_module("polars").from_arrow(rows), labels
        return rows.to_pandas() if self._library == "pandas" else rows, labels

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        self._validate_params()
        if "ignore" in (self.types or {}).values():
            raise sb.InputError("types", "An estimator uses every column. Drop those to ignore beforehand.")
        if self.covariance_type in ("tied", "spherical"):
            message = (
                f"covariance_type={self.covariance_type!r} is fitted as {_SAMPLED_AS[self.covariance_type]}. "
                "Only covariances_ and the precisions are averaged to that form."
            )
            warnings.warn(sb.StickbreakerWarning(message, "covariance_type"), stacklevel=3)

    def _read(self, X: Any, *, reset: bool = False) -> tuple[Any, list[str] | None]:
        """The rows as the library takes them, and a frame's names, so that no column is left out."""
        if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X, [
                str(name) for name in (X.column_names if hasattr(type(X), "column_names") else X.columns)
            ]
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"), None

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _fields(self, rows: Any, names: list[str] | None) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("types", "discount", "chains", "sweeps", "burn_in")}
        return own | {
            "columns": names,
            "covariance_type": _SAMPLED_AS[self.covariance_type],
            "alpha": self._alpha(),
            "prior": self._prior(rows),
            "seed": self._seed(),
        }

    def _alpha(self) -> float | None:
        """A symmetric Dirichlet on k weights, each of concentration alpha / k, tends to the process."""
        concentration = self.weight_concentration_prior
        if concentration is None or self.weight_concentration_prior_type == "dirichlet_process":
            return concentration
        if self.n_components is None:
            raise sb.InputError(
                "n_components", "Give this, since a Dirichlet distribution has so many weights."
            )
        return concentration * self.n_components

    def _prior(self, rows: Any) -> dict[str, Any] | None:
        given = {
            "mean": self.mean_prior,
            "mean_precision": self.mean_precision_prior,
            "df": self.degrees_of_freedom_prior,
            "scale": self.covariance_prior,
        }
        if not (given := {name: value for name, value in given.items() if value is not None}):
            return None
        try:
            numbers = np.asarray(rows, np.float64)
        except (TypeError, ValueError):
            advice = (
                "A prior on means or covariances covers only numbers. Leave out the other columns, or it."
            )
            raise sb.InputError("X", advice) from None
        mean = np.nanmean(numbers, axis=0)
        covariance = np.atleast_2d(np.cov(np.where(np.isnan(numbers), mean, numbers).T))
        prior = {"mean": mean, "mean_precision": 1.0, "df": len(mean), "scale": covariance} | given
        if np.ndim(scale := prior["scale"]) < 2:  # variances, for "diag" and "spherical"
            prior["scale"] = np.diag(scale if np.ndim(scale) else np.full(len(mean), scale))
        return prior

    def _fit_within_bound(self, rows: Any, fields: dict[str, Any]) -> MixtureFitReply:
        """Outliers do not use up `n_clusters`, so it may have to be below the bound."""

        def fitted(n_clusters: int | None) -> MixtureFitReply:
            return _quietly(sb.mixture_fit, rows, n_clusters=n_clusters, **fields)

        fit, most = fitted(self.n_clusters), self.n_components
        if most is None or len(fit.clusters) <= most:
            return fit
        fit = fitted(most)
        if (excess := len(fit.clusters) - most) > 0 and most > 1:
            fit = fitted(max(most - excess, 1))
        if len(fit.clusters) > most:
            message = f"Outliers keep clusters of their own, so there are {len(fit.clusters)}, not {most}."
            warnings.warn(sb.StickbreakerWarning(message, "more_clusters"), stacklevel=3)
        return fit

    def _set_moments(self, is_number: Flags) -> None:
        self.weights_ = np.array([cluster.weight for cluster in self.clusters_])
        self.means_ = np.full((self.n_components_, len(is_number)), np.nan)
        self.means_[:, is_number] = [cluster.mean for cluster in self.clusters_]
        shape = self.n_components_, is_number.sum(), is_number.sum()
        covariances = np.reshape([cluster.covariance for cluster in self.clusters_], shape)
        self.covariances_, self.precisions_, self.precisions_cholesky_ = _covariance_attributes(
            self.covariance_type, covariances, self.weights_, is_number
        )


def _quietly(job: Callable[..., _Reply], rows: Any, **fields: Any) -> _Reply:
    with warnings.catch_warnings(action="ignore", category=sb.StickbreakerWarning):
        return job(rows, **fields)


def _pass_on(found: list[DataWarning]) -> None:
    for each in found:
        if each.code == "not_converged":
            warnings.warn(each.message, ConvergenceWarning, stacklevel=3)
        elif each.code != "blank_rows":  # which says that they have no cluster; here they get one
            warnings.warn(sb.StickbreakerWarning(each.message, each.code), stacklevel=3)


def _covariance_attributes(kind: str, covariances: Matrices, weights: Floats, is_number: Flags) -> list[Any]:
    """The covariances, their inverses, and the upper triangular roots of those, in scikit-learn's shapes."""
    count, width = len(weights), len(is_number)
    if kind in ("diag", "spherical"):
        variances: Any = np.full((count, width), np.nan)
        variances[:, is_number] = np.diagonal(covariances, axis1=1, axis2=2)
        if kind == "spherical":
            variances = np.ma.masked_invalid(variances).mean(axis=1).filled(np.nan)
        return [variances, 1 / variances, variances**-0.5]
    if kind == "tied":
        covariances = np.average(covariances, axis=0, weights=weights)
    roots = np.triu(np.linalg.inv(np.linalg.cholesky(covariances).mT))
    attributes = np.full((3, *covariances.shape[:-2], width, width), np.nan)
    places = np.flatnonzero(is_number)
    attributes[..., places[:, None], places] = covariances, roots @ roots.mT, roots
    return list(attributes)
