"""A phone's visit to the server. Nothing in it depends on feedback, except `Device.answer`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.device import Device
from heedful.learning.task import Task, Update
from heedful.sharing import backoff, wire
from heedful.sharing.connection import Declined, Server, Unreachable
from heedful.sharing.quality import Exam

Status = Literal["sent", "checked", "opted_out", "waiting", "failed", "refused"]


@dataclass
class Outcome:
    status: Status
    reason: str  # one sentence, fit to show
    retry_after: float = 0.0  # seconds until a call will connect again
    installed: dict[str, int] = field(default_factory=dict)  # the new versions, by head
    rejected: dict[str, str] = field(default_factory=dict)  # why, by head


def contribute(device: Device, server: Server, now: bool = False) -> Outcome:
    """Install new heads, and send an update if one is due. Connects only after opt-in.

    `now` skips the release date and any wait after a failure. Network faults never raise.
    """
    _check_is_server(server)
    if not device.status().opted_in:
        return Outcome("opted_out", "sharing is off, so no connection was made")

    def visit(outcome: Outcome) -> None:
        # An unsent update goes first: it may be for an older bundle than the one that checks in.
        if pending := device.pending():
            try:
                _send(device, server, pending, outcome)
            except Declined as refusal:
                if refusal.status not in (404, 409):
                    raise
                _check_in(device, server, outcome)  # one stuck update must not keep heads away
                raise
        offer = _check_in(device, server, outcome)
        if not pending:
            _take_part(device, server, offer, now, outcome)

    return _attempt(device, visit, now)


def refresh(device: Device, server: Server) -> Outcome:
    """Install new heads. It never sends an update, so it needs no opt-in."""
    _check_is_server(server)
    return _attempt(device, lambda outcome: _check_in(device, server, outcome), now=False)


def _check_is_server(server: object) -> None:
    if not isinstance(server, Server):
        raise InputError(f"pass a Server(url, token, key), got a {type(server).__name__}")


def _attempt(device: Device, visit: Callable[[Outcome], object], now: bool) -> Outcome:
    if not now and (wait := backoff.remaining(device)):
        return Outcome("waiting", "the last try failed, so this one was put off", wait)
    outcome = Outcome("checked", "the server's heads were checked")
    try:
        visit(outcome)
    except (Unreachable, Declined, InputError) as error:
        status, at_least = (error.status, error.retry_after) if type(error) is Declined else (0, 0)
        outcome.retry_after = backoff.failed(device, at_least)
        if outcome.status != "sent":
            passing = isinstance(error, Unreachable) or status in (408, 429) or status >= 500
            outcome.status, outcome.reason = "failed" if passing else "refused", str(error)
    else:
        backoff.succeeded(device)
    return outcome


def _check_in(device: Device, server: Server, outcome: Outcome) -> wire.Offer | None:
    note = f"sharing.key.{server.key}"  # an app that pins another key starts afresh from it
    trusted = device.notes.get(note) or server.key
    reply = server.request(wire.CHECK_IN.format(bundle=device.bundle_id))
    check_in, key = wire.read(reply, trusted)
    if key != trusted:
        device.notes.set(note, key)
    if check_in.bundle != device.bundle_id:
        raise InputError("the server's heads are for another bundle")
    for release in check_in.releases:
        try:
            if _install(device, release):
                outcome.installed[release.head] = release.version
        except InputError as error:
            outcome.rejected[release.head] = str(error)
    return check_in.offer


def _install(device: Device, release: wire.Release) -> bool:
    _head(device, release.head)
    version = device.version(release.head)
    if release.version == version:
        return False
    if release.version < version:
        raise InputError(f"version {release.version} is older than this device's, {version}")
    if fault := Exam.public(device.bundle, release.head).fault(release.weights):
        raise InputError(f"it fails on the bundle's public examples: {fault}")
    device.install(release.head, release.weights, release.version)
    return True


def _take_part(
    device: Device, server: Server, offer: wire.Offer | None, now: bool, outcome: Outcome
) -> None:
    if not device.due(now):
        outcome.reason = "no update is due"
    elif offer is None:
        outcome.reason = "the server wants no update from this device for now"
    elif getattr(offer.plan, "steps", None) != getattr(device.status().plan, "steps", None):
        # A server that set the length of a fit could read a device's row count off its timing.
        outcome.reason = "the server's privacy plan is not this app's"
    else:
        weights = _head(device, offer.head)
        task = Task(device.bundle_id, offer.round, offer.head, offer.plan, weights, offer.seed)
        if update := device.answer(task, now):
            _send(device, server, update, outcome)
        else:
            outcome.reason = "the round is already answered, or its privacy plan is not this app's"


def _send(device: Device, server: Server, update: Update, outcome: Outcome) -> None:
    head = quote(update.head, safe="")
    path = wire.UPDATE.format(bundle=update.bundle, head=head, round=update.round)
    try:
        wire.read_receipt(server.request(path, update.payload))
    except Declined as refusal:
        if refusal.final:
            device.acknowledge(update)
        raise
    device.acknowledge(update)
    outcome.status, outcome.reason = "sent", "the server has the update"


def _head(device: Device, name: str) -> Floats:
    try:
        return device.head(name)
    except KeyError:
        raise InputError("the server names a head that this bundle does not have") from None
