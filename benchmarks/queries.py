"""Asking a mixture: filling in cells, simulating rows, and naming the odd cell

Two thirds of each table are fitted, and the rest are asked about. Tables marked * had no say in any default.
The peers are iterated random forests; lace, with LACE_PYTHON set to a Python that has pylace; and arfpy, with
ARF_PYTHON set to one that has it, NumPy below 2.4 and pandas below 3. Their numbers are rounded and clipped
as the real ones are, except where impossible cells are counted. `--only` picks tables.
"""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd

import stickbreaker as sb
from benchmarks import rivals
from benchmarks.measure import duration, heading, row
from benchmarks.rivals.errand import IMPUTED_ROWS, SIMULATED_ROWS, clocked
from benchmarks.trials import SET_ASIDE, TABLES, Trial

OURS = "Ours"
TIMED = ["palmerpenguins/penguins", "modeldata/credit_data", "modeldata/attrition"]  # 8, 14 and 31 columns
TASKS = {"simulate": "Simulate a million rows", "impute": "Impute 100,000 rows"}


def run(server, options):
    warnings.simplefilter("ignore")
    reports, seconds = defaultdict(dict), {}
    for name in (name for name in TABLES if options.only in name):
        trial = Trial.of(name)
        model = sb.mixture_fit(trial.train, columns=list(trial.train), seed=1).model
        answers = {OURS: ours(trial, model, name in TIMED), **theirs(trial, name in TIMED)}
        for title, figures in [*scores(trial, answers), ("A cell times ten", first_reasons(trial, model))]:
            reports[title].setdefault(name, {}).update(figures)
        if name in TIMED:
            seconds[name] = {who: each.seconds for who, each in answers.items()}
    for title, figures in reports.items():
        report(title, pd.DataFrame.from_dict(figures, orient="index"))
    report_speed(seconds)


def ours(trial, model, is_timed):
    imputed = sb.mixture_impute(trial.holed(), model=model, level=0.95, seed=1)
    tables = {
        "filled": frame_of(imputed.rows, trial),
        "simulated": frame_of(sb.mixture_sample(model=model, n=trial.n_simulated, seed=1).rows, trial),
        **interval_ends(imputed.cells, trial),
    }
    seconds = {}
    if is_timed:
        many = trial.holed(IMPUTED_ROWS)
        seconds["simulate"] = clocked(lambda: sb.mixture_sample(model=model, n=SIMULATED_ROWS, seed=1).rows)[
            1
        ]
        seconds["impute"] = clocked(lambda: sb.mixture_impute(many, model=model, seed=1).rows)[1]
    return rivals.Answers(tables, seconds)


def frame_of(rows, trial):
    return rows.to_pandas().astype(
        dict.fromkeys(trial.numbers, float) | dict.fromkeys(trial.categories, object)
    )


def interval_ends(cells, trial):
    ends = {end: trial.holed() for end in ("lower", "upper")}
    for cell in cells:
        if cell.column in trial.numbers:
            for end, table in ends.items():
                table.at[cell.row, cell.column] = getattr(cell, end)
    return ends


def theirs(trial, is_timed):
    answers = {}
    for peer in rivals.available():
        train = (
            answers["forests"].tables["completed"] if peer == "arfpy" else None
        )  # it takes no missing cell
        answers[peer] = rivals.ask(peer, trial, train=train, is_timed=is_timed)
    return answers


def scores(trial, answers):
    """Pairs of a report's title and some of its figures."""
    yield "Rows that repeat a training row", {"Held-out rows": trial.repeats(trial.held_out)}
    for who, answer in answers.items():
        raw = answer.tables
        tables = raw if who == OURS else {name: trial.tidied(table) for name, table in raw.items()}
        if "filled" in tables:
            yield "Imputation error", {who: trial.imputation_error(tables["filled"])}
        if "lower" in tables:
            continuous, rest = trial.coverage(tables["lower"], tables["upper"])
            yield "Coverage of 95% intervals", {f"{who}, continuous": continuous, f"{who}, the rest": rest}
        if "simulated" in tables:
            yield "AUC at telling simulated rows", {who: trial.auc(tables["simulated"])}
            kinds = (f"{who}, {kind}" for kind in ("negative", "fractional", "unknown"))
            yield "Impossible cells", dict(zip(kinds, trial.impossible(raw["simulated"]), strict=True))
            yield "Largest error in a share of zeros", {who: trial.zeros_gap(tables["simulated"])}
            yield "Rows that repeat a training row", {who: trial.repeats(tables["simulated"])}


def first_reasons(trial, model):
    rows, columns, is_beyond = trial.mistyped()
    reasons = sb.mixture_predict(rows, model=model, explain=True).reasons
    is_first = np.array([each[0].column if len(each) else "" for each in reasons]) == columns
    return {
        "Is the first reason": is_first.mean(),
        "If beyond the column's range": is_first[is_beyond].mean(),
    }


def report(title, figures):
    is_aside = figures.index.isin(SET_ASIDE)
    means = {"Mean": figures, "Others": figures[~is_aside], "* Mean": figures[is_aside]}
    lines = {"* " * (name in SET_ASIDE) + name: line for name, line in figures.iterrows()}
    lines |= {f"**{name}**": part.mean() for name, part in means.items() if len(part)}
    heading(title, *figures)
    for name, line in lines.items():
        row(name, *("" if np.isnan(figure) else f"{figure:.3g}" for figure in line))
    print()


def report_speed(seconds):
    heading("Task", "Table", "By", "CPU time", "Wall time", "Wall time over ours")
    for task, title in TASKS.items():
        for name, by in seconds.items():
            for who in (who for who in by if task in by[who]):
                cpu, wall = by[who][task]
                row(title, name, who, duration(cpu), duration(wall), f"{wall / by[OURS][task][1]:,.1f}x")
    print("\nScaled from a part: lace simulates 100,000 rows and imputes 1,000; arfpy simulates 5,000.")
