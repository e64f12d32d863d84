"""Options and limits. Each is also an environment variable, STICKBREAKER_<NAME>."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stickbreaker.core.cpus import available_cpus
from stickbreaker.limits import Limits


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
