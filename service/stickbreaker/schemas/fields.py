"""Fields that several jobs share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from stickbreaker.core.errors import InputError
from stickbreaker.core.streams import fresh_seed
from stickbreaker.limits import check_limit
from stickbreaker.schemas.arrays import LARGEST_EXACT
from stickbreaker.schemas.requests import limited, limits_of

LARGEST_ALPHA = 1e100


def _whole(value: Any) -> Any:
    """JSON has one kind of number, so 1e6 and 5.0 are whole."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _short(text: str, info: ValidationInfo) -> str:
    check_limit(limits_of(info), "max_string_bytes", len(text.encode()), unit=" bytes")
    return text


def whole(**constraints: Any) -> Any:
    """The metadata of an integer. The bounds come first so that they reach the JSON schema."""
    return Field(**constraints, json_schema_extra={"format": "int64"})


WHOLE = BeforeValidator(_whole)

Alpha = Annotated[
    float,
    Field(
        gt=-1, le=LARGEST_ALPHA, description="The concentration: above 0, or above -discount with a discount."
    ),
]
AlphaOrZero = Annotated[
    float,
    Field(
        ge=0,
        le=LARGEST_ALPHA,
        description="The prior's concentration. 0 is the Bayesian bootstrap, which needs an observation and "
        "no base.",
    ),
]
Discount = Annotated[
    float, Field(ge=0, lt=1, description="The Pitman-Yor discount; 0 is the Dirichlet process.")
]
Level = Annotated[
    float, Field(gt=0, lt=1, description="The probability that each equal-tailed interval holds.")
]
Tolerance = Annotated[
    float, Field(gt=0, lt=1, description="Stick-breaking stops once the mass left is at most this.")
]
Seed = Annotated[
    int,
    whole(ge=0, lt=LARGEST_EXACT, description="The random seed, which fixes the result. Picked if omitted."),
    WHOLE,
]
FRESH_SEED: Any = Field(default_factory=fresh_seed)
DrawCount = Annotated[
    int, whole(ge=0, le=LARGEST_EXACT, description="How many independent draws to make."), WHOLE
]
FirstDraw = Annotated[
    int,
    whole(
        ge=0, lt=LARGEST_EXACT, description="The number of the first draw, from 0. Shard a large job by this."
    ),
    WHOLE,
]
DrawLength = Annotated[int, whole(ge=1), WHOLE, limited("max_draw_size")]
Name = Annotated[str, AfterValidator(_short)]
Long = Annotated[int, whole()]  # an integer in a reply that may pass 2^31
Lower = Annotated[float, Field(description="The low end of the `level` interval.")]
Upper = Annotated[float, Field(description="The high end of the `level` interval.")]
UsedSeed = Annotated[Long, Field(description="The seed that was used. Send it back for the same result.")]
ObservationCount = Annotated[
    Long, Field(description="How many observations there were, with `counts` applied.")
]


def check_alpha(alpha: float, discount: float) -> None:
    if alpha <= -discount:
        bound = f"-discount, which is {-discount:g}" if discount else "0"
        raise InputError("alpha", f"Use a number above {bound}.")
