"""Consent, the ledger, and what leaves a device."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from heedful import DpSgd, InputError, StateError, WholeDevice
from heedful.learning import device as device_module
from heedful.learning.space import fixed
from heedful.learning.task import Task

PLANS = [WholeDevice(), DpSgd()]


def task(detector, plan=PLANS[0], head="abuse", round=1):
    device = detector.device
    return Task(device.bundle_id, round, head, plan, device.head(head), b"seed")


@pytest.fixture
def member(load):
    detector = load()
    detector.opt_in(days=(0, 0))
    return detector


def test_nothing_is_answered_before_opt_in_or_without_a_ledger(load):
    for detector in (load(), load(None)):
        assert not detector.device.due(now=True)
        assert detector.device.answer(task(detector), now=True) is None
        assert not detector.privacy().opted_in
    with pytest.raises(StateError, match="state_dir"):
        detector.opt_in()


def test_the_release_waits_for_a_date_that_is_drawn_once(load, monkeypatch):
    detector = load()
    detector.opt_in()
    drawn = detector.privacy().release_date
    assert timedelta(29) <= drawn - date.today() <= timedelta(91)
    detector.opt_out()
    detector.opt_in()
    assert detector.privacy().release_date == drawn
    assert detector.device.answer(task(detector)) is None
    assert detector.device.due(now=True)
    later = time.time() + 90 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert detector.device.answer(task(detector)) is not None


def test_one_release_is_resent_until_acknowledged_and_never_refunded(load, member):
    update = member.device.answer(task(member))
    restarted = load()
    assert restarted.device.answer(task(member, round=2)) == update
    assert restarted.preview().update == restarted.device.pending() == update
    restarted.device.acknowledge(update)
    restarted.forget()
    restarted.opt_out()
    restarted.opt_in(days=(0, 0))
    assert restarted.device.answer(task(member, round=3), now=True) is None
    assert (restarted.privacy().spent, restarted.privacy().remaining) == (4, 0)


def test_opting_out_drops_a_waiting_update(member):
    member.device.answer(task(member))
    member.opt_out()
    member.opt_in()
    assert member.device.pending() is None
    assert member.privacy().spent == 4


def test_a_preview_spends_nothing_and_names_every_field(member):
    preview = member.preview()
    assert member.privacy().spent == 0
    update = member.device.answer(task(member))
    assert (preview.fields.keys(), preview.size) == (vars(update).keys(), len(update.payload))
    assert member.preview().fields["payload"] == str(update.payload[0])


@pytest.mark.parametrize("asked", [WholeDevice(4.1), DpSgd(0.1)])
def test_the_server_cannot_loosen_the_plan(member, asked):
    assert member.device.answer(task(member, asked)) is None
    assert member.privacy().spent == 0


def test_dp_sgd_stops_when_its_fits_are_spent_and_answers_a_round_once(load):
    detector, plan = load(), DpSgd(fits=3)
    detector.opt_in(plan, days=(0, 0))
    answered = []
    for round in (1, 1, 2, 3, 4):
        if update := detector.device.answer(task(detector, plan, round=round)):
            detector.device.acknowledge(update)
            answered.append(round)
    assert answered == [1, 2, 3]
    assert not detector.privacy().due


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("head", ["abuse", "secrecy", "bullying", "grooming"])
def test_an_update_looks_the_same_whatever_the_device_holds(load, tmp_path, insults, plan, head):
    empty, full = load(tmp_path / "empty"), load(tmp_path / "full")
    for text in insults[:3]:
        full.conversation("sam").received(text)
    if head in ("bullying", "grooming"):
        full.conversation("sam").report(kind=head)
    else:
        full.conversation("sam").message_feedback(insults[0], hurt=True, signals=[head])
    shapes = []
    for detector in (empty, full):
        detector.opt_in(plan, days=(0, 0))
        update = detector.device.answer(task(detector, plan, head))
        plan.check(update.payload, len(detector.device.head(head)))
        shapes.append(replace(update, payload=len(update.payload)))
    assert shapes[0] == shapes[1]


def test_work_on_private_rows_is_padded_to_whole_ticks(member, monkeypatch):
    clock, slept = iter([100.0, 100.012]), []
    fake = {"monotonic": lambda: next(clock), "sleep": slept.append, "time": time.time}
    monkeypatch.setattr(device_module, "time", type("Clock", (), fake))
    member.device.answer(task(member))
    assert slept == [pytest.approx(0.038)]


def test_a_senseless_task_is_refused_and_spends_nothing(member):
    good = task(member)
    wrong = {"bundle": "other", "head": "other", "weights": good.weights[1:]}
    for change in [*wrong.items(), ("weights", good.weights * np.nan)]:
        with pytest.raises(InputError):
            member.device.answer(replace(good, **dict([change])))
    assert member.privacy().spent == 0


def test_racing_detectors_make_one_release(load, member):
    devices, asked = [load().device for _ in range(4)], task(member)
    with ThreadPoolExecutor(4) as pool:
        updates = set(pool.map(lambda n: devices[n].answer(replace(asked, round=n)), range(4)))
    assert (len(updates), member.privacy().releases) == (1, 1)


KILLED = """
import os, sys, heedful
from heedful.learning.task import Task
detector = heedful.Detector.load(state_dir=sys.argv[1])
device, plan = detector.device, heedful.WholeDevice()
connection = detector._learner().folder.ledger._database._database._connection
connection.set_trace_callback(lambda sql: sql.startswith(sys.argv[2]) and os._exit(0))
update = device.answer(Task(device.bundle_id, 1, "abuse", plan, device.head("abuse"), b"seed"))
print(update.payload.hex(), flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("step", ["REPLACE", "COMMIT", "the end"])
def test_after_a_crash_an_update_either_never_left_or_is_in_the_ledger(member, folder, step):
    command = [sys.executable, "-c", KILLED, folder, step]
    left = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    pending = member.device.pending()
    assert bool(left) == (step == "the end")
    assert (pending.payload.hex() if pending else "") == left
    assert member.privacy().spent == (4 if left else 0)


def edit(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:4000]),
        lambda path: edit(path, "DELETE FROM ledger"),
        lambda path: edit(path, "UPDATE ledger SET account = replace(account, '4.0', '9.0')"),
    ],
)
def test_a_ledger_with_no_good_copy_counts_as_spent(load, member, folder, threat, damage):
    member.close()
    for copy in ("ledger.sqlite", "ledger.spare.sqlite"):
        damage(folder / copy)
    for detector in (load(), load()):
        assert (detector.privacy().damaged, detector.privacy().remaining) == (True, 0)
        assert detector.device.answer(task(detector), now=True) is None
        with pytest.raises(StateError, match="damaged"):
            detector.opt_in()
    assert detector.conversation("sam").received(threat).warnings


def test_a_released_head_is_used_at_once_and_kept(load):
    detector = load()
    weights, before = detector.device.head("abuse"), detector.score(["hello"])[0]["abuse"]
    weights[-1] += 3
    detector.device.install("abuse", weights, 2)
    detector.forget()
    for opened in (detector, load()):
        assert opened.score(["hello"])[0]["abuse"] > before
        with pytest.raises(InputError, match="not newer"):
            opened.device.install("abuse", weights, 2)


def test_a_head_that_reads_the_users_own_messages_is_refused(load):
    device = load().device
    weights = device.head("bullying")
    with pytest.raises(InputError, match="own messages"):
        device.install("bullying", weights + fixed(device.bundle, "bullying", len(weights)), 1)
