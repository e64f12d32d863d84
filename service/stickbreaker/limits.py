"""How large a request may be."""

import sys

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from stickbreaker.core.errors import OverLimitError

MIB = 2**20
GIB = 2**30


class Limits(BaseModel):
    """The limits in force. The last four are for each worker process."""

    max_body_bytes: PositiveInt = Field(
        default=64 * MIB, description="The most bytes in a request body, or in what it expands to."
    )
    max_string_bytes: PositiveInt = Field(default=4096, description="The most bytes in one string, in UTF-8.")
    max_draw_size: PositiveInt = Field(
        default=10_000_000, le=2**30, description="The most customers, steps or atoms in one draw."
    )
    max_reply_bytes: PositiveInt = Field(default=8 * GIB, description="The most bytes in a reply.")
    max_observations: PositiveInt = Field(
        default=2_000_000, description="The most observations, categorical values or rows."
    )
    max_columns: PositiveInt = Field(
        default=512, description="The most columns in a mixture, or numbers in a vector."
    )
    max_points: PositiveInt = Field(
        default=10_000, description="The most items in each of `at`, `edges` and `groups`."
    )
    max_items: PositiveInt = Field(
        default=100,
        description="The most items in each of `samples`, `components`, `future`, `statistics` and "
        "`missing`.",
    )
    max_simulations: PositiveInt = Field(
        default=1_000_000, description="The most `simulations` in a request."
    )
    max_request_memory_bytes: PositiveInt = Field(
        default=GIB, description="The most working memory for one request."
    )
    max_request_seconds: PositiveFloat = Field(
        default=300,
        description="The most computing for one request: counted operations, priced in seconds of one core.",
    )
    max_total_memory_bytes: PositiveInt = Field(
        default=GIB, description="The most estimated memory for all admitted work and bodies being read."
    )
    max_queue: int = Field(default=16, ge=0, description="The most large jobs that may wait for a thread.")
    stall_seconds: PositiveFloat = Field(
        default=30, description="How long a client may send or read nothing before it is dropped."
    )
    threads: PositiveInt = Field(
        default=1, description="How many threads compute. By default, the CPU quota shared among the workers."
    )


# In Python and on the command line, only a draw is limited, by the 32 bits of its labels.
NO_LIMITS = Limits.model_validate(
    {name: sys.maxsize for name in Limits.model_fields if name.startswith("max_")} | {"max_draw_size": GIB}
)


def check_limit(limits: Limits, name: str, size: float, field: str = "", unit: str = "") -> None:
    if size > (limit := getattr(limits, name)):
        raise OverLimitError(field, f"This is over the limit `{name}`. Use at most {limit:,}{unit}.")
