"""The mixture's jobs. `reading` turns what a caller sends to any of them into the core's table."""

from stickbreaker.jobs.mixture.fit import MixtureFitRequest, mixture_fit
from stickbreaker.jobs.mixture.impute import MixtureImputeRequest, mixture_impute
from stickbreaker.jobs.mixture.predict import MixturePredictRequest, mixture_predict
from stickbreaker.jobs.mixture.sample import MixtureSampleRequest, mixture_sample

__all__ = [
    "MixtureFitRequest",
    "MixtureImputeRequest",
    "MixturePredictRequest",
    "MixtureSampleRequest",
    "mixture_fit",
    "mixture_impute",
    "mixture_predict",
    "mixture_sample",
]
