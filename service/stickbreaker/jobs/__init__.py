"""The jobs. Each is declared once, and HTTP, Python and the command line all follow from this list.

A job is in the module that its entry names, and its cost is in the module of that name in `costs`. Modules
are imported when they are first needed, so that one command does not wait for all the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stickbreaker.jobs.job import Job

JOBS = {
    "prior_clusters": "novelty",
    "sample_crp": "sample",
    "sample_marginal": "sample",
    "sample_stick": "sample",
    "sample_urn": "sample",
    "posterior": "posterior",
    "posterior_compare": "statistics",
    "posterior_statistics": "statistics",
    "predict": "posterior",
    "predict_novelty": "novelty",
    "mixture_fit": "mixture",
    "mixture_predict": "mixture",
    "mixture_sample": "mixture",
    "mixture_impute": "mixture",
}


def load(name: str) -> "Job[Any, Any]":
    job: Job[Any, Any] = getattr(import_module(f"{__name__}.{JOBS[name]}"), name)
    return job
