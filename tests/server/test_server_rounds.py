"""Counting updates and closing rounds, over HTTP, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from heedful import DpSgd, InputError, WholeDevice
from heedful.learning.task import bundle_id
from heedful_server.releases import roll_back
from heedful_server.rounds import STRATEGIES, Training

pytestmark = pytest.mark.usefixtures("database")


def change(*values):
    """A DP-SGD update for the tiny message head."""
    return np.pad(np.array(values, "<f4"), (0, 9 - len(values))).tobytes()


def released(site):
    (release,) = site.check_in("onlooker").releases
    return release


def test_a_short_round_carries_over_until_its_cohort_is_in(serve):
    site = serve()
    site.fill("a", "b")
    assert (site.cohorts(), site.check_in("onlooker").releases) == ([], [])
    site.fill("c")
    assert (site.cohorts(), released(site).version) == ([3], 1)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("plan", ["whole-device", "dp-sgd"])
def test_each_strategy_continues_on_another_replica(serve, tiny, strategy, plan):
    training = Training(tiny, "abuse", DpSgd() if plan == "dp-sgd" else WholeDevice(), strategy)
    weights, state = training.start, b""
    for devices in ("abc", "def"):
        site, changes = serve(strategy=strategy, plan=plan), []
        for number, device in enumerate(devices, 1):
            payload = change(number, -2) if plan == "dp-sgd" else bytes([number])
            changes.append(training.decode(payload, site.check_in(device).offer.seed))
            site.fill(device, payload=payload)
        weights, state = training.aggregate(weights, changes, state)
    assert not np.allclose(weights, training.start)
    np.testing.assert_allclose(released(site).weights, weights, atol=1e-4)


def test_a_duplicate_is_acknowledged_and_counted_once_even_after_its_round(serve):
    site = serve()
    site.fill("a", "b")
    assert site.post("a").json() == site.post("a", b"\2").json() == {"receipt": "duplicate"}
    site.fill("c")
    assert site.post("a", round=1).json() == site.post("a").json() == {"receipt": "duplicate"}
    assert (site.cohorts(), site.column("SELECT device FROM updates")) == ([3], [])
    assert site.check_in("a").offer is None


def test_a_late_update_counts_in_the_next_round(serve):
    site = serve()
    offer = site.check_in("late").offer
    site.fill("a", "b", "c")
    assert site.check_in("late").offer.seed == offer.seed != site.check_in("d").offer.seed
    assert site.post("late", round=offer.round).json() == {"receipt": "counted"}
    site.fill("d", "e")
    assert site.cohorts() == [3, 3]


def test_late_updates_give_a_device_no_second_voice_in_a_round(serve):
    site = serve(plan="dp-sgd")
    site.fill("a", "b", "c", payload=change(1))
    assert site.post("greedy", change(1), round=1).status_code == 200
    assert site.check_in("greedy").offer is None
    assert site.post("greedy", change(1), round=2).json()["reason"] == "waiting"
    site.fill("a", "b", payload=change(1))
    assert site.post("greedy", change(1), round=2).json() == {"receipt": "counted"}


def test_an_update_waits_for_its_head_when_the_operator_has_moved_on(serve):
    before, after = serve(), serve(head="bullying", epsilon=2)
    before.fill("a", "b")
    assert after.post("c", round=1, head="abuse").json() == {"receipt": "counted"}
    after.settle()
    assert after.cohorts() == []
    before.settle()
    assert after.cohorts() == [3]


def test_bad_updates_are_refused_with_a_reason_and_leave_no_trace(serve):
    site, byte = serve(plan="dp-sgd"), serve()
    replies = {
        "finite": site.post("a", change(np.nan)),
        "shape": site.post("a", change(1) + b"\0"),
        "norm": site.post("a", change(3e38, 3e38)),
        "range": byte.post("a", b"\x10"),
        "round": site.post("a", change(1), round=99),
        "bundle": site.post("a", change(1), bundle="0" * 16),
        "size": site.post("a", bytes(70_000)),
        "request": site.post("a", change(1), round=2**31),
    }
    assert [reply.json()["reason"] for reply in replies.values()] == list(replies)
    assert site.post("a", change(1), head="bullying").json()["reason"] == "round"
    assert site.post("a", change(1)).json() == {"receipt": "counted"}
    site.settle()
    byte.settle()
    assert sum(site.column("SELECT total FROM refusals")) == 9


def test_single_updates_and_device_names_are_gone_once_aggregated(serve):
    site, payload = serve(plan="dp-sgd"), change(0.123, 0.456, 0.789)
    site.fill("first-phone", "b", payload=payload)
    assert len(site.column("SELECT payload FROM updates")) == 2
    site.fill("c", payload=payload)
    assert site.column("SELECT payload FROM updates") == []
    stored = b"".join(path.read_bytes() for path in site.store.state.glob("server.db*"))
    assert payload[:12] not in stored and b"first-phone" not in stored


def test_phones_on_an_older_bundle_are_still_served_and_still_train(serve, tiny, newer):
    serve().fill("a", "b", "c")
    site, old = serve(bundle=newer.folder), bundle_id(tiny)
    assert site.check_in("d").releases == []
    for device in "def":
        offer = site.check_in(device, old).offer
        assert site.post(device, round=offer.round, bundle=old).status_code == 200
    site.settle()
    assert [release.version for release in site.check_in("g", old).releases] == [2]
    assert site.check_in("g").releases == []


def test_a_pause_asks_for_nothing_and_closes_nothing_but_loses_nothing(serve):
    site = serve()
    site.store.pause()
    assert site.check_in("a").offer is None
    site.fill("a", "b", "c")
    assert site.cohorts() == []
    site.store.pause(False)
    site.settle()
    assert site.cohorts() == [3]


def test_a_rollback_releases_old_weights_under_a_higher_version(serve, tiny):
    site = serve()
    with pytest.raises(InputError, match="nothing to undo"):
        roll_back(site.store, 0)
    site.fill("a", "b", "c")
    first = released(site).weights
    site.fill("d", "e", "f")
    for version, weights, new in ((1, first, 3), (0, tiny.heads()["abuse"], 4)):
        roll_back(site.store, version)
        assert (released(site).version, released(site).weights.tolist()) == (new, weights.tolist())
    with pytest.raises(InputError, match="from 0 to 4"):
        roll_back(site.store, 5)


@pytest.mark.parametrize("act", ["rollback", "pause", "revoke"])
def test_what_the_operator_does_during_aggregation_is_not_overruled(serve, monkeypatch, act):
    site = serve()
    site.fill("a", "b", "c")
    acts = {
        "rollback": lambda: roll_back(site.store, 0),
        "pause": site.store.pause,
        "revoke": lambda: site.store.revoke(["d"]),
    }
    monkeypatch.setattr(site.gate, "fault", lambda weights: acts[act]() and None)
    site.fill("d", "e", "f")
    assert site.cohorts() == [3]
    assert len(site.column("SELECT device FROM updates")) == (2 if act == "revoke" else 3)


def test_an_update_that_arrives_during_aggregation_joins_the_next_round(serve, monkeypatch):
    site = serve()
    monkeypatch.setattr(site.gate, "fault", lambda weights: site.post("d") and None)
    site.fill("a", "b", "c")
    assert site.cohorts() == [3]
    assert site.column("SELECT device FROM updates") == [site.store.pseudonym("d")]


def test_racing_replicas_count_each_update_once(serve):
    sites = serve(cohort=5), serve(cohort=5)

    def send(number):
        site = sites[number % 2]
        receipt = site.post(f"device-{number // 2}", round=1).json()["receipt"]
        site.settle()
        return receipt

    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(send, range(80)))
    cohorts, waiting = sites[0].cohorts(), sites[0].column("SELECT device FROM updates")
    assert receipts.count("counted") == sum(cohorts) + len(waiting) == 40
    assert min(cohorts) >= 5
    assert released(sites[1]).version == len(cohorts)


def test_a_revoked_device_is_refused_on_every_replica_whatever_its_token(serve):
    site, other = serve(), serve()
    site.store.revoke(["a"])
    assert other.get("a").json()["reason"] == other.post("a").json()["reason"] == "revoked"
    assert other.get("b").status_code == 200
