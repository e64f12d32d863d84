"""Options and limits. Each is also an environment variable, STICKBREAKER_<NAME>."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MIB = 2**20
GIB = 2**30


def available_cpus(cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> int:
    """The CPUs that this process may use, or the least quota of its cgroup and those above it, rounded up."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    paths = {"": "/", "cpu": "/"}  # by controller; version 2 names none
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in own.read_text().splitlines()):
            paths |= dict.fromkeys(controllers.split(","), path)
    for controller, files in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        group = Path(paths[controller].lstrip("/"))
        for folder in (cgroups / controller / each for each in (group, *group.parents)):
            with suppress(OSError):
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if quota not in ("max", "-1"):
                    cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


class Limits(BaseModel):
    """The limits in force. The last four are for each worker process."""

    max_body_bytes: PositiveInt = Field(default=64 * MIB, description="A request body.")
    max_string_bytes: PositiveInt = Field(default=4096, description="One string, in UTF-8.")
    max_draw_size: PositiveInt = Field(
        default=10_000_000, le=2**30, description="Customers, steps or atoms in one draw."
    )
    max_reply_bytes: PositiveInt = Field(default=8 * GIB, description="A reply.")
    max_observations: PositiveInt = Field(
        default=2_000_000, description="Observations, categorical values or mixture rows."
    )
    max_columns: PositiveInt = Field(default=512, description="Mixture columns, or the length of a vector.")
    max_points: PositiveInt = Field(default=10_000, description="Each of `at`, `edges` and `groups`.")
    max_items: PositiveInt = Field(
        default=100, description="Each of `samples`, `components`, `future` and `statistics`."
    )
    max_simulations: PositiveInt = Field(default=1_000_000, description="`simulations`.")
    max_request_memory_bytes: PositiveInt = Field(default=GIB, description="One request's working memory.")
    max_request_seconds: PositiveFloat = Field(
        default=300, description="One request's computing: counted operations, priced in seconds of one core."
    )
    max_total_memory_bytes: PositiveInt = Field(
        default=GIB, description="The estimated memory of all admitted work and of bodies being read."
    )
    max_queue: int = Field(default=16, ge=0, description="Large jobs that may wait for a thread.")
    stall_seconds: PositiveFloat = Field(
        default=30, description="How long a client may send or read nothing before it is dropped."
    )
    threads: PositiveInt = Field(
        default=1, description="Computing threads. By default, the CPU quota shared among the workers."
    )


class Settings(BaseSettings, Limits):
    """Serve the API."""

    model_config = SettingsConfigDict(env_prefix="STICKBREAKER_", env_ignore_empty=True)

    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=8000, ge=0, le=65535, description="The port to listen on.")
    workers: PositiveInt = Field(default=1, description="Worker processes.")
    root_path: str = Field(default="", description="The path prefix that a proxy strips, such as /dp.")
    api_key: SecretStr | None = Field(default=None, description="Jobs then need this bearer token.")
    cors_origins: Annotated[list[str], NoDecode] = Field(
        default=[], description="Origins that browsers may call from, separated by commas."
    )
    log_level: Literal["info", "warning", "error"] = Field(
        default="info", description="info logs every request; warning and error only trouble."
    )
    lame_duck_seconds: int = Field(
        default=0, ge=0, description="How long new requests are still taken after SIGTERM."
    )
    shutdown_seconds: PositiveInt = Field(
        default=330, description="How long replies in flight may then take to finish."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _stripped(cls, value: object) -> object:
        """A value that came from a file, as a Kubernetes secret does, often ends in a newline."""
        return value.strip() if isinstance(value, str) else value

    @field_validator("api_key")
    @classmethod
    def _can_be_sent(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and not (key and key.get_secret_value().isprintable()):
            raise ValueError("Use a key of one line that is not blank, or unset it")
        return key

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, origins: str | list[str]) -> list[str]:
        return origins.replace(",", " ").split() if isinstance(origins, str) else origins

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @property
    def limits(self) -> Limits:
        values = {name: getattr(self, name) for name in Limits.model_fields}
        if "threads" not in self.model_fields_set:
            values["threads"] = max(1, available_cpus() // self.workers)
        return Limits(**values)
