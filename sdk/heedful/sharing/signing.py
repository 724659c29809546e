"""Ed25519 signatures, and the chain by which each of the operator's keys endorses the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from heedful.errors import InputError

# Signed along with the text, so that a signature for one purpose is useless for the other.
Purpose = Literal["check-in", "key"]


@dataclass(frozen=True)
class Link:
    key: str
    endorsement: str  # by the key before it; empty for the first


def public(private: Ed25519PrivateKey) -> str:
    return private.public_key().public_bytes_raw().hex()


def sign(private: Ed25519PrivateKey, purpose: Purpose, text: str) -> str:
    return private.sign(_signed(purpose, text)).hex()


def verify(key: str, purpose: Purpose, text: str, signature: str) -> None:
    try:
        verifier = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
        verifier.verify(bytes.fromhex(signature), _signed(purpose, text))
    except (InvalidSignature, ValueError) as error:
        raise InputError(
            "the reply is not signed by the operator's key: check the server's address and key"
        ) from error


def newest_key(trusted: str, chain: Sequence[Link]) -> str:
    """The last key that `trusted` leads to. Keys before it in the chain count for nothing."""
    keys = [link.key for link in chain]
    for link in chain[keys.index(trusted) + 1 :] if trusted in keys else ():
        verify(trusted, "key", link.key, link.endorsement)
        trusted = link.key
    return trusted


def _signed(purpose: Purpose, text: str) -> bytes:
    return f"heedful {purpose}\n{text}".encode()
