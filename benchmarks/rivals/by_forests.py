"""Imputing by iterated random forests, after missForest, with forests that are kept for new rows."""

import numpy as np
import pandas as pd
from errand import Errand
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

FITTING_ROUNDS, FILLING_ROUNDS = 2, 3
OPTIONS = {"n_estimators": 100, "max_features": 0.5, "min_samples_leaf": 3, "n_jobs": -1, "random_state": 0}


class Forests:
    """One forest for each column, given the others. Categories are one-hot."""

    def __init__(self, train):
        self.levels = {
            name: np.sort(train[name].dropna().unique()) for name in train.select_dtypes(exclude="number")
        }
        self.plain = {
            name: seen.mode()[0] if name in self.levels else seen.median() for name, seen in train.items()
        }
        self.forests, gaps = {}, train.isna()
        blocks = self.blocks(train.fillna(self.plain))
        incomplete = [name for name in gaps.sum().sort_values().index if gaps[name].any()]
        for name in incomplete * FITTING_ROUNDS + [name for name in train if name not in incomplete]:
            kind = RandomForestClassifier if name in self.levels else RandomForestRegressor
            seen = ~gaps[name].to_numpy()
            self.forests[name] = kind(**OPTIONS).fit(others(blocks, name, seen), train[name][seen])
            self.refill(blocks, name, ~seen)

    def block(self, name, values):
        values = np.asarray(values)[:, None]
        return (values == self.levels[name] if name in self.levels else values).astype(np.float32)

    def blocks(self, rows):
        return {name: self.block(name, values) for name, values in rows.items()}

    def refill(self, blocks, name, gaps):
        if not gaps.any():
            return []
        values = self.forests[name].predict(others(blocks, name, gaps))
        blocks[name][gaps] = self.block(name, values)
        return values

    def fill(self, rows):
        filled = rows.fillna(self.plain)
        blocks, gaps = self.blocks(filled), rows.isna()
        for _ in range(FILLING_ROUNDS):
            guesses = {name: self.refill(blocks, name, gaps[name].to_numpy()) for name in rows}
        for name, values in guesses.items():
            filled.loc[gaps[name], name] = pd.array(values, filled[name].dtype)
        return filled


def others(blocks, name, rows):
    return np.hstack([block[rows] for other, block in blocks.items() if other != name])


errand = Errand()
train = errand.read("train")
forests = errand.time("fit", Forests, train)
errand.write(filled=forests.fill(errand.read("holed")), completed=forests.fill(train))
if errand.is_timed:
    errand.time("impute", forests.fill, errand.read("many"))
