"""The mixture's jobs. `given` turns what a caller sends to any of them into the core's table."""

from stickbreaker.jobs.mixture.fit import MixtureFitRequest, mixture_fit
from stickbreaker.jobs.mixture.predict import MixturePredictRequest, mixture_predict

__all__ = ["MixtureFitRequest", "MixturePredictRequest", "mixture_fit", "mixture_predict"]
