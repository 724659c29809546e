"""The server's replies, as it writes them and as the phone reads them."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.privacy.plans import Plan, plan_from_dict, plan_to_dict
from heedful.sharing.signing import Link, newest_key, sign, verify

FORMAT = 1
CHECK_IN = "/v1/bundles/{bundle}"
UPDATE = "/v1/bundles/{bundle}/heads/{head}/rounds/{round}"
MAX_NUMBER = 2**31 - 1  # of a round or a version

T = TypeVar("T")


@dataclass(frozen=True)
class Release:
    head: str
    version: int
    weights: Floats


@dataclass(frozen=True)
class Offer:
    """The open round. It carries no weights: a phone learns only from a head it has tested."""

    round: int
    head: str
    plan: Plan
    seed: bytes


@dataclass(frozen=True)
class CheckIn:
    bundle: str
    releases: Sequence[Release]  # the newest of each head
    offer: Offer | None


@dataclass(frozen=True)
class Signed:
    keys: Sequence[Link]
    body: str  # JSON, kept as text so that both sides mean the same bytes
    signature: str


@dataclass(frozen=True)
class Receipt:
    receipt: Literal["counted", "duplicate"]


def pack(weights: Floats) -> bytes:
    return weights.astype("<f4").tobytes()


def unpack(packed: bytes) -> Floats:
    return np.frombuffer(packed, "<f4").astype(np.float32)


def write(check_in: CheckIn, private: Ed25519PrivateKey, chain: Sequence[Link]) -> Signed:
    releases = [
        vars(release) | {"weights": base64.b64encode(pack(release.weights)).decode()}
        for release in check_in.releases
    ]
    fields = {"format": FORMAT, "bundle": check_in.bundle, "releases": releases, "offer": None}
    if offer := check_in.offer:
        fields["offer"] = vars(offer) | {"plan": plan_to_dict(offer.plan), "seed": offer.seed.hex()}
    body = json.dumps(fields)
    return Signed(chain, body, sign(private, "check-in", body))


def read(reply: bytes, trusted: str) -> tuple[CheckIn, str]:
    """The check-in, and the key that signed it: `trusted`, or a successor that it endorsed."""
    try:
        signed = json.loads(reply)
        key = newest_key(trusted, [Link(k["key"], k["endorsement"]) for k in signed["keys"]])
        verify(key, "check-in", _typed(signed["body"], str), signed["signature"])
        fields = json.loads(signed["body"])
        if fields["format"] != FORMAT:
            raise InputError("the server speaks a newer format: upgrade heedful")
        releases = [_release(release) for release in fields["releases"]]
        if len({release.head for release in releases}) < len(releases):
            raise ValueError("a head is repeated")  # each one costs the phone a test
        offer = None if fields["offer"] is None else _offer(fields["offer"])
        return CheckIn(_typed(fields["bundle"], str), releases, offer), key
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(
            "the reply is not a signed check-in: check the server's address"
        ) from error


def read_receipt(reply: bytes) -> Receipt:
    """Any web server can answer 200, and a device may have only one update to lose."""
    try:
        return Receipt(json.loads(reply)["receipt"])
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("the reply is not a receipt: check the server's address") from error


def _release(fields: dict[str, Any]) -> Release:
    weights = unpack(base64.b64decode(fields["weights"], validate=True))
    return Release(_typed(fields["head"], str), _number(fields["version"]), weights)


def _offer(fields: dict[str, Any]) -> Offer:
    plan, seed = plan_from_dict(fields["plan"]), bytes.fromhex(fields["seed"])
    return Offer(_number(fields["round"]), _typed(fields["head"], str), plan, seed)


def _number(value: object) -> int:
    number = _typed(value, int)
    if not 0 < number <= MAX_NUMBER:
        raise ValueError("out of range")
    return number


def _typed(value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"not {kind.__name__}")
    return value
