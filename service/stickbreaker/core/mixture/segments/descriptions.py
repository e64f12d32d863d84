"""A line for each cluster, such as "spend high (310 to 520), plan mostly pro"."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.segments.groups import Groups, among_others
from stickbreaker.core.mixture.segments.profiles import Profile, Reading, if_clear
from stickbreaker.core.mixture.segments.wording import MOSTLY, percent, short, span_text

MOST_COLUMNS, MOST_CANDIDATES, MOST_RIVALS = 3, 12, 20
NEARLY_ALL = 0.95  # such a share of the table is not high or low: it is what the rest is measured by


def descriptions(readings: Sequence[Reading], groups: Groups) -> list[str]:
    """Each line has the columns that most set its cluster apart.

    A cluster that nothing sets apart is given by its values in the most relevant columns.
    """
    missing = np.array([[profile.missing for profile in reading.profiles] for reading in readings])
    missing_elsewhere = np.array([among_others(each * groups.masses, groups.masses) for each in missing])
    absences = if_clear(missing - missing_elsewhere, np.diff(groups.starts).astype(np.float64))
    strengths = np.maximum(absences, [reading.strengths for reading in readings])
    by_relevance = sorted(readings, key=lambda reading: -reading.relevance)

    def trait(column: int, cluster: int) -> str:
        profile = readings[column].profiles[cluster]
        if absences[column, cluster] == strengths[column, cluster]:
            return _absence(profile, missing_elsewhere[column, cluster])
        return _trait(profile, readings[column].words[cluster], groups.sizes[cluster] == 1)

    lines = []
    for cluster, own in enumerate(strengths.T):
        work.check()
        columns = _telling_columns(readings, own, cluster, groups)
        is_nearly_all = groups.masses[cluster] >= NEARLY_ALL * groups.masses.sum()
        if columns and not is_nearly_all:
            phrases = [trait(column, cluster) for column in columns]
        else:
            phrases = [_plain(reading.profiles[cluster]) for reading in by_relevance[:MOST_COLUMNS]]
        lines.append(_opening(groups, cluster, is_nearly_all) + ", ".join(phrases))
    return _told_apart(lines, by_relevance)


def _telling_columns(
    readings: Sequence[Reading], strengths: Floats, cluster: int, groups: Groups
) -> list[int]:
    """The strongest column, then those that best rule out the clusters that still fit the line.

    So a column that repeats an earlier one gives way to one that says something new.
    """
    rivals = [other for other in range(min(len(groups), MOST_RIVALS)) if other != cluster]
    overlaps = {}
    for column in np.argsort(-strengths, kind="stable")[:MOST_CANDIDATES].tolist():
        if strengths[column] > strengths.max() / 3:
            profiles = readings[column].profiles
            overlaps[column] = np.array([_overlap(profiles[cluster], profiles[rival]) for rival in rivals])
    chosen, fitting = list(overlaps)[:1], groups.masses[rivals]
    while len(chosen) < MOST_COLUMNS and len(overlaps) > 1:
        fitting = fitting * (0.05 + overlaps.pop(chosen[-1]))  # some rows lie beyond any range
        gains = {each: strengths[each] * (fitting * (1.1 - overlaps[each])).sum() for each in overlaps}
        chosen.append(max(gains, key=gains.__getitem__))
    return chosen


def _overlap(own: Profile, other: Profile) -> float:
    """Roughly the share of another cluster's rows that could pass for this one's, in one column."""
    if own.range and other.range:
        shared = min(own.range.upper, other.range.upper) - max(own.range.lower, other.range.lower)
        width = other.range.upper - other.range.lower
        alike = (max(shared, 0) / width if width else shared == 0) * (1 - max(own.missing, other.missing))
    else:
        alike = math.fsum(min(share, other.levels.get(level, 0)) for level, share in own.levels.items())
    return alike + min(own.missing, other.missing) + min(own.other_levels, other.other_levels)


def _opening(groups: Groups, cluster: int, is_nearly_all: bool) -> str:
    if groups.sizes[cluster] == 1:
        return "one row: "
    return "all rows: " if len(groups) == 1 else "the bulk: " if is_nearly_all else ""


def _trait(profile: Profile, words: str, is_one_row: bool) -> str:
    if profile.range is None:
        return _plain(profile) if is_one_row else f"{short(profile.name)} {words}"
    lower, _, upper = profile.range
    if lower == upper and not is_one_row:
        return _plain(profile)
    return f"{short(profile.name)} {words} ({span_text(profile.type, lower, upper)}){_if_given(profile)}"


def _absence(profile: Profile, elsewhere: float) -> str:
    if profile.missing == 1:
        return _plain(profile)
    if profile.missing >= MOSTLY:
        return f"{short(profile.name)} mostly missing"
    shares = f"{percent(profile.missing)} against {percent(elsewhere)}"
    return f"{short(profile.name)} more often missing ({shares})"


def _plain(profile: Profile) -> str:
    """A cluster's values, with no comparison."""
    name, is_uniform = short(profile.name), profile.is_constant and not profile.missing
    if profile.range:
        lower, _, upper = profile.range
        mostly = "mostly " * (lower == upper and not is_uniform)
        return f"{name} {mostly}{span_text(profile.type, lower, upper)}{_if_given(profile)}"
    for level, share in profile.levels.items():
        if share >= MOSTLY:
            return f"{name} {'mostly ' * (not is_uniform)}{short(level)}"
        return f"{name} {percent(share)} {short(level)}"
    return f"{name} missing"


def _if_given(profile: Profile) -> str:
    return " where given" * (profile.missing > 1 - MOSTLY)


def _told_apart(lines: list[str], readings: Sequence[Reading]) -> list[str]:
    """Clusters with the same line get a figure from the column in which they differ most, until none does."""
    twins = defaultdict(list)
    for cluster, line in enumerate(lines):
        twins[line].append(cluster)
    told = list(lines)
    for clusters in twins.values():
        work.check()
        if len(clusters) > 1:
            by_column = ([reading.profiles[cluster] for cluster in clusters] for reading in readings)
            gap, figures = max(map(_figures, by_column), key=lambda found: found[0])
            for cluster, figure in zip(clusters, figures, strict=True):
                told[cluster] += f", {figure}" * (gap > 0)
    return lines if told == lines else _told_apart(told, readings)


def _figures(profiles: list[Profile]) -> tuple[float, list[str]]:
    """How far these clusters differ in one column, from 0 to 1, and a figure for each that shows it."""
    name, kind = short(profiles[0].name), profiles[0].type
    missing = [profile.missing for profile in profiles]
    choices = [(max(missing) - min(missing), [f"{name} {percent(each)} missing" for each in missing])]
    for level in dict.fromkeys(level for profile in profiles for level in profile.levels):
        if all(level in profile.levels or not profile.other_levels for profile in profiles):
            shares = [profile.levels.get(level, 0) for profile in profiles]
            figures = [f"{name} {percent(share)} {short(level)}" for share in shares]
            choices.append((max(shares) - min(shares), figures))
    ranges = [profile.range for profile in profiles if profile.range]
    if len(ranges) == len(profiles) and len(set(ranges)) > 1:
        gap = float(np.ptp(ranges, axis=0).max() / np.ptp(ranges))
        choices.append((gap, [_plain(profile) for profile in profiles]))
        choices.append((gap, [f"{name} median {span_text(kind, each[1], each[1])}" for each in ranges]))
    telling = [choice for choice in choices if len(set(choice[1])) > 1]
    return max(telling, key=lambda choice: choice[0], default=(0, [""] * len(profiles)))
