"""What every method of forecasting gives."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Forecast:
    future: int
    expected_new: float
    lower: int
    upper: int
    new_probability: float


class Forecaster(Protocol):
    def new_probability(self, future: int = 0) -> float:
        """The chance that the observation after `future` more is of a new kind."""

    def forecast(self, future: int, level: float) -> Forecast:
        """The new kinds among `future` more observations, with an equal-tailed interval."""
