"""What the operator can set. A flag beats the environment, which beats the TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, FilePath, IPvAnyNetwork, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from heedful.errors import InputError
from heedful.privacy.plans import Plan, plan_from_dict
from heedful.sharing.connection import is_loopback

MAX_COHORT = 100_000
FILE = "settings.toml"
_PATHS = ("state", "bundle", "validation", "tls_cert", "tls_key")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEEDFUL_SERVER_", frozen=True)

    state: Path = Path("heedful-state")
    database: str | None = Field(None, repr=False)  # a PostgreSQL URL; else SQLite, in `state`

    host: str = "127.0.0.1"
    port: int = Field(8750, ge=0, le=65535)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    proxy: IPvAnyNetwork | None = None  # where a proxy that ends TLS connects from
    requests_per_minute: int = Field(30, ge=1)  # for each device

    bundle: Path | None = None
    head: str = "abuse"
    validation: FilePath | None = None
    strategy: str = "fedavg"
    cohort: int = Field(500, ge=2, le=MAX_COHORT)
    plan: str = "whole-device"
    epsilon: float | None = None
    plan_options: dict[str, int | float] = {}

    @field_validator("strategy", "plan")
    @classmethod
    def _any_case(cls, name: str) -> str:
        return name.lower()

    def privacy_plan(self) -> Plan:
        epsilon = {} if self.epsilon is None else {"epsilon": self.epsilon}
        return plan_from_dict({**self.plan_options, **epsilon, "name": self.plan})

    def check_exposure(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("TLS needs both --tls-cert and --tls-key")
        if not (is_loopback(self.host) or self.tls_cert or self.proxy):
            raise InputError(
                f"serving on {self.host} needs TLS: pass --tls-cert and --tls-key, "
                "or --proxy with the address of a proxy that ends TLS"
            )


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Without `config`, the state folder's own settings.toml is read, if it has one."""
    try:
        given = EnvSettingsSource(Settings)() | {k: v for k, v in flags.items() if v is not None}
        usual = Path(given.get("state", Settings.model_fields["state"].default)) / FILE
        written = _read(config or usual) if config or usual.is_file() else {}
        return Settings(**(written | given))
    except ValidationError as error:
        first = error.errors()[0]  # its input is left out: it may hold a password
        unknown = first["type"] == "extra_forbidden"
        fix = f"use one of {', '.join(Settings.model_fields)}" if unknown else first["msg"]
        raise InputError(f"the setting {first['loc'][0]} is not valid: {fix}") from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    named = {name.replace("-", "_"): value for name, value in written.items()}
    return {
        name: path.parent / value if name in _PATHS and isinstance(value, str) else value
        for name, value in named.items()
    }
