"""A mixture's clusters and columns, on the wire."""

from typing import Self

from pydantic import Field

from stickbreaker.core import work
from stickbreaker.core.mixture import segments
from stickbreaker.core.mixture.columns.table import ColumnType
from stickbreaker.core.mixture.segments.wording import iso_dates
from stickbreaker.schemas.results import FloatArray, FloatMatrix, Result


class NumberRange(Result):
    """The median and the middle 80%. Each figure is a value that some row has."""

    median: float = Field(description="The least value with half of the rows at or below it.")
    lower: float = Field(description="The 10% quantile: the low end of the middle 80%.")
    upper: float = Field(description="The 90% quantile: the high end of the middle 80%.")


class DateRange(Result):
    """The median and the middle 80%, in ISO 8601. Each is a date that some row has."""

    median: str = Field(description="The earliest date with half of the rows at or before it.")
    lower: str = Field(description="The 10% quantile: the low end of the middle 80%.")
    upper: str = Field(description="The 90% quantile: the high end of the middle 80%.")


class LevelShare(Result):
    """One level of a category."""

    level: str = Field(description="The level as text, such as `pro`, `7` or `true`.")
    share: float = Field(description="The share of all the cluster's rows that have this level.")


class ColumnProfile(Result):
    """One cluster in one column, by row weight. A category's shares, with `missing`, sum to 1."""

    name: str = Field(description="The column's name.")
    type: ColumnType = Field(
        description="The column's type, which says which of `numbers`, `dates` and `levels` is given."
    )
    missing: float = Field(description="The share of the cluster's rows that have no value.")
    numbers: NumberRange | None = Field(
        description="The median and range of a number or an integer. Null otherwise, or if all are missing."
    )
    dates: DateRange | None = Field(
        description="The median and range of a date. Null otherwise, or if all are missing."
    )
    levels: list[LevelShare] | None = Field(description="For a category: up to 10 levels, commonest first.")
    other_levels: float | None = Field(description="For a category: the share of the levels not listed.")

    @classmethod
    def of(cls, profile: segments.Profile) -> Self:
        numbers, dates, is_category = None, None, profile.type == "category"
        if profile.range and profile.type == "date":
            first, middle, last = iso_dates(*profile.range)
            dates = DateRange(median=middle, lower=first, upper=last)
        elif profile.range:
            is_whole = profile.type == "integer"
            lower, median, upper = (
                int(each) if is_whole and each.is_integer() and abs(each) < 2**53 else each
                for each in profile.range
            )
            numbers = NumberRange(median=median, lower=lower, upper=upper)
        levels = [LevelShare(level=level, share=share) for level, share in profile.levels.items()]
        return cls(
            name=profile.name,
            type=profile.type,
            missing=profile.missing,
            numbers=numbers,
            dates=dates,
            levels=levels if is_category else None,
            other_levels=profile.other_levels if is_category else None,
        )


class Cluster(Result):
    """One cluster, described by the rows that have its label, in the data's units."""

    details = ("profile", "mean", "covariance")

    size: int = Field(description="How many rows have this label.")
    weight: float = Field(description="Its posterior share; the clusters' shares sum to 1.")
    description: str = Field(description="What most sets it apart, for people. Its wording may change.")
    profile: list[ColumnProfile] = Field(description="What its rows hold in each of `columns`.")
    mean: FloatArray = Field(description="The mean of each column of type number or integer, in order.")
    covariance: FloatMatrix = Field(
        description="The covariance of the same columns as `mean`. It is positive definite."
    )

    @classmethod
    def of(cls, cluster: segments.Cluster) -> Self:
        work.check()
        return cls(
            size=cluster.size,
            weight=cluster.weight,
            description=cluster.description,
            profile=[ColumnProfile.of(profile) for profile in cluster.profile],
            mean=cluster.mean,
            covariance=cluster.covariance,
        )


class FittedColumn(Result):
    """A column that the fit used."""

    ranked_by = "relevance"

    name: str = Field(description="The column's name as given, or `x1`, `x2` and so on.")
    type: ColumnType = Field(description="The column's type, as given in `types` or as inferred.")
    relevance: float = Field(description="How much it tells the clusters apart, from 0 to 1.")

    @classmethod
    def of(cls, column: segments.FittedColumn) -> Self:
        return cls(**vars(column))
