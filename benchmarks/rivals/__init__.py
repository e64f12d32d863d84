"""Other tools that impute or simulate. Each is a script, run in a Python that has it."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.rivals.errand import IMPUTED_ROWS


@dataclass(frozen=True)
class Answers:
    """`tables` has any of filled, lower, upper and simulated. `seconds` has CPU and wall time by task."""

    tables: dict[str, pd.DataFrame]
    seconds: dict[str, list[float]]


def available():
    """The Python of each peer that can be run."""
    pythons = {
        "forests": sys.executable,
        "lace": os.environ.get("LACE_PYTHON"),
        "arfpy": os.environ.get("ARF_PYTHON"),
    }
    return {peer: python for peer, python in pythons.items() if python}


def ask(peer, trial, *, train=None, is_timed=False):
    """Categories travel as codes, and so do numbers with two values, which every peer fits better so."""
    train = trial.train if train is None else train
    levels = {
        name: dict(enumerate(seen.dropna().unique()))
        for name, seen in trial.train.items()
        if name in trial.categories or seen.nunique() == 2
    }
    codes = {name: {level: f"c{code}" for code, level in each.items()} for name, each in levels.items()}
    values = {name: {code: level for level, code in each.items()} for name, each in codes.items()}
    given = {"train": train, "holed": trial.holed()} | (
        {"many": trial.holed(IMPUTED_ROWS)} if is_timed else {}
    )
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        for name, table in given.items():
            _mapped(table, codes).to_csv(folder / f"{name}.csv", index=False)
        script = Path(__file__).with_name(f"by_{peer}.py")
        subprocess.run([available()[peer], script, folder, str(trial.n_simulated)], check=True)
        tables = {
            path.stem: _mapped(pd.read_csv(path, float_precision="round_trip"), values)
            for path in folder.glob("*.csv")
            if path.stem not in given
        }
        return Answers(tables, json.loads((folder / "seconds.json").read_text()))


def _mapped(table, maps):
    return table.assign(**{name: table[name].map(each) for name, each in maps.items()})
