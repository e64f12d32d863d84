"""A request's `data` or `rows`, as a table to fit or as one with a model's columns."""

from collections.abc import Mapping

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables.coding import DeclaredType
from stickbreaker.jobs.mixture import from_data
from stickbreaker.jobs.mixture.given import Given
from stickbreaker.schemas.mixture import MixtureModel, WithRows


def to_fit(
    request: WithRows,
    names: list[str] | None,
    types: Mapping[str, DeclaredType],
    weights: Floats | str | None = None,
    *,
    is_numbers_only: bool = False,
) -> Given:
    if request.rows is None:
        assert request.data is not None
        assert not isinstance(weights, str)
        return from_data.to_fit(request.data, names, types, weights)
    from stickbreaker.jobs.mixture import choosing  # Arrow is slow to import

    return choosing.to_fit(request.rows, names, types, weights, is_numbers_only=is_numbers_only)


def check_matching(request: WithRows, names: list[str] | None) -> None:
    if request.data is not None and names is not None:
        raise InputError("columns", "This goes with `rows` or a file. `data` is matched by position.")


def to_score(
    request: WithRows, model: MixtureModel, names: list[str] | None, *, is_to_fill: bool = False
) -> Given:
    headings = model.fitted.headings
    if request.rows is None:
        assert request.data is not None
        return from_data.to_score(request.data, headings)
    from stickbreaker.jobs.mixture import matching  # Arrow is slow to import

    return matching.to_score(
        request.rows, headings, names, is_named=model.columns is not None, is_to_fill=is_to_fill
    )
