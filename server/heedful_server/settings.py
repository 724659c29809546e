"""What the operator can set. A flag beats the environment, which beats the TOML file."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, IPvAnyNetwork, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from heedful.errors import InputError
from heedful.privacy.plans import PLANS, Plan, plan_from_dict
from heedful.sharing.connection import is_loopback

MAX_COHORT = 100_000
FILE = "settings.toml"
_FILES = ("validation", "tls_cert", "tls_key")
_PATHS = ("state", "bundle", *_FILES)


def _whole(value: object) -> int:
    """Left to pydantic, 10.000 would be ten, and `true` one."""
    if not str(value).strip().replace("_", "").isdecimal():
        raise ValueError(f"write a whole number in digits only, got {str(value)!r:.40}")
    return int(str(value))


Whole = Annotated[int, BeforeValidator(_whole)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEEDFUL_SERVER_", env_ignore_empty=True, frozen=True
    )

    state: Path = Path("heedful-state")
    database: str | None = Field(None, repr=False)  # a PostgreSQL URL; else SQLite, in `state`

    host: str = "127.0.0.1"
    port: Whole = Field(8750, ge=0, le=65535)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    proxy: IPvAnyNetwork | None = None  # where a proxy that ends TLS connects from
    requests_per_minute: Whole = Field(30, ge=1)  # for each device

    bundle: Path | None = None
    head: str = "abuse"
    validation: Path | None = None
    trust_devices: bool = False  # train without validation data, even beyond loopback
    strategy: str = "fedavg"
    cohort: Whole = Field(500, ge=2, le=MAX_COHORT)
    plan: str = "whole-device"
    epsilon: float | None = None
    plan_options: dict[str, int | float] = {}

    @field_validator("head", "strategy", "plan")
    @classmethod
    def _any_case(cls, name: str) -> str:
        return name.lower()

    @field_validator(*_PATHS)
    @classmethod
    def _from_home(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib's can raise)

    def privacy_plan(self) -> Plan:
        epsilon = {} if self.epsilon is None else {"epsilon": self.epsilon}
        if self.plan not in PLANS:
            raise InputError(f"the plan must be {' or '.join(PLANS)}, got {self.plan!r:.40}")
        options, known = _named(self.plan_options), [f.name for f in fields(PLANS[self.plan])]
        if odd := [name for name in options if name not in known]:
            raise InputError(
                f"plan_options of {self.plan} are {', '.join(known)}, and not {odd[0]!r:.40}: "
                "in TOML, other settings go above that table"
            )
        return plan_from_dict({**options, **epsilon, "name": self.plan})

    def check_serving(self) -> None:
        """What only `run` needs. A missing certificate must not keep an operator from pausing."""
        self.privacy_plan()
        for name in _FILES:
            if (path := getattr(self, name)) and not path.is_file():
                raise InputError(f"the setting {name} is not valid: {path} is not a file")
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
        raise invalid(error, Settings.model_fields) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def invalid(error: ValidationError, names: Iterable[str]) -> InputError:
    """The first fault, without its value, which may hold a password."""
    first = error.errors()[0]
    unknown = first["type"] == "extra_forbidden"
    fix = f"use one of {', '.join(names)}" if unknown else first["msg"]
    fix = fix.removeprefix("Value error, ")
    return InputError(f"the setting {first['loc'][0]:.40} is not valid: {fix[0].lower()}{fix[1:]}")


def _read(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    named = _named(written)
    for name in _PATHS:
        if named.get(name) == "":
            del named[name]
        elif isinstance(value := named.get(name), str) and not value.startswith("~"):
            named[name] = path.parent / value
    return named


def _named(table: dict[str, Any]) -> dict[str, Any]:
    named = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if len(named) < len(table):
        raise InputError("a setting is given twice, in two spellings: keep one")
    return named
