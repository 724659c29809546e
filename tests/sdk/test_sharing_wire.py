"""The signed check-in, and what `Server` accepts."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from heedful import InputError, WholeDevice
from heedful.sharing import Server, wire
from heedful.sharing.signing import Link, newest_key, public, sign

FIRST, SECOND, STRANGER = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2, 3))
CHAIN = [Link(public(FIRST), ""), Link(public(SECOND), sign(FIRST, "key", public(SECOND)))]
STORED = Path(__file__).with_name("check_in_v1.json").read_bytes()
BODY = json.loads(json.loads(STORED)["body"])

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def signed(body, private=SECOND, chain=CHAIN, purpose="check-in"):
    text = json.dumps(body)
    return json.dumps(asdict(wire.Signed(chain, text, sign(private, purpose, text)))).encode()


def test_a_stored_check_in_of_the_first_format_is_read():
    check_in, key = wire.read(STORED, public(FIRST))
    (release,) = check_in.releases
    assert (key, check_in.bundle) == (public(SECOND), "0123456789abcdef")
    assert (release.head, release.version, release.weights.tolist()) == ("abuse", 3, [0.5, -2])
    assert check_in.offer == wire.Offer(7, "abuse", WholeDevice(4, clip=0.25), b"seed")


def test_a_newer_format_is_refused_clearly():
    with pytest.raises(InputError, match="upgrade heedful"):
        wire.read(signed(BODY | {"format": 2}), public(FIRST))


@pytest.mark.parametrize(
    "forgery",
    [
        STORED.replace(b"abuse", b"abusE"),
        signed(BODY, STRANGER),
        signed(BODY, STRANGER, [Link(public(STRANGER), "")]),
        signed(BODY, STRANGER, [CHAIN[0], Link(public(STRANGER), CHAIN[1].endorsement)]),
        signed(BODY, purpose="key"),
    ],
    ids=["altered", "other-key", "other-chain", "copied-endorsement", "other-purpose"],
)
def test_a_forgery_is_refused(forgery):
    with pytest.raises(InputError, match="not signed"):
        wire.read(forgery, public(FIRST))


def test_a_retired_key_endorses_nothing():
    fork = [CHAIN[0], Link(public(STRANGER), sign(FIRST, "key", public(STRANGER)))]
    assert newest_key(public(SECOND), fork) == public(SECOND)


@given(st.data(), anything)
def test_any_field_may_hold_anything_and_only_input_error_comes(data, value):
    body, envelope = json.loads(json.dumps(BODY)), json.loads(STORED)
    inside = [body, body["offer"], body["offer"]["plan"], body["releases"][0]]
    part = data.draw(st.sampled_from([*inside, envelope, envelope["keys"][1]]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    for reply in (signed(body), json.dumps(envelope).encode(), json.dumps(value).encode()):
        with suppress(InputError):
            check_in, _ = wire.read(reply, public(FIRST))
            assert all(r.weights.dtype == np.float32 and r.version > 0 for r in check_in.releases)


def test_a_head_that_is_repeated_to_keep_a_phone_testing_is_refused():
    with pytest.raises(InputError, match="not a signed check-in"):
        wire.read(signed(BODY | {"releases": BODY["releases"] * 2}), public(FIRST))


def test_deep_json_is_refused():
    with pytest.raises(InputError):
        wire.read(b"[" * 1_000_000, public(FIRST))


@pytest.mark.parametrize(
    "url",
    [
        *("http://example.org", "http://127.0.0.1.example.org", "http://127.0.0.1@example.org"),
        *("example.org", "ftp://localhost", "https://", "https://h:port", "https://h/a b"),
    ],
)
def test_an_address_must_be_https_or_loopback(url):
    with pytest.raises(InputError, match="https://"):
        Server(url, "token", public(FIRST))


def test_pasted_values_are_tidied_and_a_token_is_never_shown_or_split():
    server = Server(" https://example.org/heedful/ ", "a.secret\n", public(FIRST).upper() + "\n")
    assert server == Server("https://example.org/heedful", "a.secret", public(FIRST))
    assert "secret" not in repr(server)
    with pytest.raises(InputError, match="JWT"):
        Server("https://example.org", "a\r\nCookie: b", public(FIRST))
