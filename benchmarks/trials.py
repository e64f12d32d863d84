"""Mixed tables, split into rows to fit and rows to ask about, and the scores of the answers.

Everything is a pandas frame, with floats for numbers and text for categories.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks import segments
from tests.core.mixture.examples import real

FURTHER = ["AER/HousePrices", "AER/NMES1988", "openintro/ncbirths"]
TABLES = [*segments.MIXED, *FURTHER]
SET_ASIDE = {*segments.SET_ASIDE, *FURTHER}
HIDDEN_SHARE = 0.15
COPIES = 3  # of the held-out rows, each with its own hidden cells or simulated rivals, to steady the scores
COMMON_SHARE = 0.05  # a column is continuous if no value has this share of it


@dataclass(frozen=True)
class Trial:
    train: pd.DataFrame
    held_out: pd.DataFrame

    @classmethod
    def of(cls, name):
        """Two thirds of the rows are for the fit. Constant columns are left out."""
        table = real(name, "ID", "id")
        table = table.sample(min(len(table), segments.MIXED_ROWS), random_state=0)
        table = table.loc[:, table.nunique() > 1]
        table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
        table = table.replace(r"^\s+|\s+$", "", regex=True)  # as a fit does: ISLR/Credit has " Male"
        cut = 2 * len(table) // 3
        return cls(table[:cut].reset_index(drop=True), table[cut:].reset_index(drop=True))

    @property
    def numbers(self):
        return list(self.train.select_dtypes("number"))

    @property
    def categories(self):
        return [name for name in self.train if name not in self.numbers]

    @property
    def n_simulated(self):
        return COPIES * len(self.held_out)

    def repeated(self, n_rows=None):
        """The held-out rows, over and over."""
        places = np.arange(n_rows or COPIES * len(self.held_out)) % len(self.held_out)
        return self.held_out.iloc[places].reset_index(drop=True)

    def holed(self, n_rows=None):
        """`repeated`, with some cells hidden."""
        rows = self.repeated(n_rows)
        return rows.mask(np.random.default_rng(0).random(rows.shape) < HIDDEN_SHARE)

    def hidden(self):
        """Which cells of `holed` have a true value to compare with."""
        return self.holed().isna() & self.repeated().notna()

    def imputation_error(self, filled):
        """The error over that of the median or the mode, averaged over columns."""
        return self.imputation_errors(filled).mean()

    def imputation_errors(self, filled):
        truth, hidden, ratios = self.repeated(), self.hidden(), {}
        for name, seen in self.train.items():
            true, guess = truth[name][hidden[name]], filled[name][hidden[name]]
            assert guess.notna().all(), f"{name} was not filled in"
            if name in self.numbers:
                error, plain = (true - guess).abs().sum(), (true - seen.median()).abs().sum()
            else:
                error, plain = (true != guess).sum(), (true != seen.mode()[0]).sum()
            if plain:
                ratios[name] = error / plain
        return pd.Series(ratios)

    def coverage(self, lower, upper):
        """The share of hidden numbers within their intervals: in continuous columns, and in the rest."""
        truth, hidden, names = self.repeated(), self.hidden(), self.numbers
        within = ((lower[names] <= truth[names]) & (truth[names] <= upper[names]) & hidden[names]).sum()
        is_continuous = self.train[names].apply(lambda seen: seen.value_counts(normalize=True).max())
        is_continuous = is_continuous < COMMON_SHARE
        return [
            within[kind].sum() / hidden[names].sum()[kind].sum() if kind.any() else np.nan
            for kind in (is_continuous, ~is_continuous)
        ]

    def auc(self, simulated):
        """How well boosted trees tell simulated rows from held-out ones, in five folds. 0.5 is perfect."""
        n_rows, found = len(self.held_out), []
        folds, is_simulated = StratifiedKFold(5, shuffle=True, random_state=0), np.repeat([0, 1], n_rows)
        simulated = self.with_real_gaps(simulated)
        for start in range(0, len(simulated) - n_rows + 1, n_rows):
            both = pd.concat([self.held_out, simulated[start : start + n_rows]], ignore_index=True)
            both = both.astype(dict.fromkeys(self.categories, "category"))
            judge = HistGradientBoostingClassifier(random_state=0)
            with threadpool_limits(1):  # threads only slow it, on so few rows
                found.append(cross_val_score(judge, both, is_simulated, cv=folds, scoring="roc_auc").mean())
        return np.mean(found)

    def with_real_gaps(self, simulated):
        """Simulated rows are complete, which alone would give them away."""
        return simulated[list(self.train)].mask(self.repeated(len(simulated)).isna())

    def impossible(self, simulated):
        """The shares of cells that are negative, fractional or unknown in a column that never is."""
        whole, negative, fractional, unknown = pd.concat([self.train, self.held_out]), 0, 0, 0
        for name in self.numbers:
            seen, drawn = whole[name].dropna(), simulated[name]
            negative += (seen >= 0).all() * (drawn < 0).sum()
            fractional += (seen % 1 == 0).all() * (drawn % 1 != 0).sum()
        for name in self.categories:
            unknown += (~simulated[name].isin(whole[name].dropna())).sum()
        return [count / simulated.size for count in (negative, fractional, unknown)]

    def zeros_gap(self, simulated):
        """The largest error in a share of exact zeros, among columns in which they are common."""
        seen, drawn = (
            (rows[self.numbers] == 0).sum() / rows[self.numbers].count() for rows in (self.train, simulated)
        )
        return (seen - drawn)[seen >= COMMON_SHARE].abs().max()

    def repeats(self, rows):
        """The share of rows that equal a training row in every cell."""
        return len(self.with_real_gaps(rows).merge(self.train.drop_duplicates())) / len(rows)

    def mistyped(self):
        """Held-out rows with one non-zero number times ten; its column; and whether it left the seen range.

        Within the range, as when 1 year becomes 10, the mistake may well be an ordinary value.
        """
        names = np.array([name for name in self.numbers if self.train[name].nunique() > 2])
        can_change = self.held_out[names].fillna(0).to_numpy() != 0
        rows = self.held_out[can_change.any(axis=1)].reset_index(drop=True)
        can_change = can_change[can_change.any(axis=1)]
        chosen = names[np.argmax(can_change * np.random.default_rng(0).random(can_change.shape), axis=1)]
        is_beyond = np.zeros(len(rows), bool)
        for name in names:
            rows.loc[chosen == name, name] *= 10
            is_beyond |= (chosen == name) & ~rows[name].between(
                self.train[name].min(), self.train[name].max()
            )
        return rows, chosen, np.asarray(is_beyond)

    def tidied(self, rows):
        """A peer's numbers, rounded and clipped as the real ones are."""
        rows = rows.copy()
        for name in self.numbers:
            seen = self.train[name].dropna().to_numpy()
            rows[name] = _rounded_like(seen, rows[name]).clip(seen.min(), seen.max())
        return rows


def _rounded_like(seen, values):
    for decimals in range(7):
        if np.array_equal(seen.round(decimals), seen):
            step = np.gcd.reduce(np.rint(seen * 10**decimals).astype(np.int64))
            return (values * 10**decimals / step).round() * step / 10**decimals
    return values
