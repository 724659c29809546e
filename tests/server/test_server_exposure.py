"""A server that strangers' devices can reach trains only with validation data."""

import pytest

from heedful_server.exposure import Exposure
from heedful_server.settings import Settings


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({}, False),
        ({"host": "::1"}, False),
        ({"host": "0.0.0.0"}, True),
        ({"proxy": "127.0.0.1"}, True),
        ({"host": "0.0.0.0", "trust_devices": True}, False),
    ],
)
def test_a_server_is_open_beyond_loopback_or_behind_a_proxy(tmp_path, settings, held):
    assert bool(Exposure(Settings(state=tmp_path, **settings), []).hold()) == held


def test_it_serves_heads_says_why_and_closes_no_round_until_it_has_the_data(
    serve, database, validation, phone
):
    serve().fill("a", "b", "c")
    site, detector = serve(proxy="127.0.0.1"), phone()
    outcome = detector.contribute(site.enrol("phone"), now=True)
    assert (outcome.status, outcome.installed) == ("checked", {"abuse": 1})
    assert detector.privacy().spent == 0
    assert "has no validation data" in site.local.welcome()
    assert "has no validation data" in site.http.get("/status", auth=site.login).text
    assert "heedful_needs_validation 1" in site.http.get("/metrics", auth=site.login).text

    site.fill("unasked", "unwanted", "uninvited")
    serve().settle()  # a restart on loopback
    few = serve(validation=validation(199))
    few.settle()
    assert "only 199 validation rows labelled 1" in few.local.welcome()
    assert site.cohorts() == [3]

    guarded = serve(proxy="127.0.0.1", validation=validation(200))
    guarded.settle()
    assert site.cohorts() == [3, 3]
    assert detector.contribute(guarded.enrol("phone"), now=True).status == "sent"


def test_a_phone_reveals_a_proxy_that_no_setting_names(serve, phone, monkeypatch, caplog):
    site = serve()
    server = site.enrol("phone")
    site.http.get(f"/v1/bundles/{site.track.bundle}", headers={"X-Forwarded-For": "192.0.2.1"})
    assert site.check_in("a").offer  # a stranger with no token changes nothing
    monkeypatch.setattr("heedful.sharing.connection.is_loopback", lambda host: False)
    assert phone().contribute(server, now=True).status == "checked"
    site.fill("a", "b", "c")
    assert (site.cohorts(), serve().check_in("d").offer) == ([], None)
    assert "not training: this server is open to other devices" in caplog.text
