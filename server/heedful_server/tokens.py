"""Enrolment tokens: JWTs that the app's backend signs with the enrolment secret."""

import time

import jwt

from heedful.errors import InputError

AUDIENCE = "heedful"


def issue(secret: str, device: str, days: float = 365) -> str:
    if not 0 < len(device) <= 256:
        raise InputError("a device's name must have from 1 to 256 characters")
    claims = {"sub": device, "aud": AUDIENCE, "exp": int(time.time() + days * 86_400)}
    return jwt.encode(claims, _key(secret), "HS256")


def holder(secret: str, token: str) -> str | None:
    """The device that a valid token names."""
    try:
        claims = jwt.decode(
            token,
            _key(secret),
            ["HS256"],
            {"require": ["sub", "aud", "exp"]},
            audience=AUDIENCE,
            leeway=60,
        )
    except (jwt.InvalidTokenError, RecursionError):
        return None
    return claims["sub"] or None


def _key(secret: str) -> jwt.Key:
    return jwt.Key.from_secret(secret, "HS256")
