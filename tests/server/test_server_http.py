"""The server as the internet and the operator see it."""

import logging
import shutil
import subprocess
import time

import jwt
import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from schemathesis import GenerationMode
from sqlalchemy import text

from heedful_server import tokens
from heedful_server.refusals import Refused
from heedful_server.settings import Settings
from heedful_server.web.door import may_connect
from heedful_server.web.guards import RateLimit


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_generated_requests_cause_no_5xx_and_need_credentials(serve, database, mode):
    site = serve(requests_per_minute=10**6)
    schema = schemathesis.openapi.from_dict(site.http.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 5

    def check(case):
        secret = "" if case.path == "/healthz" else "{" in case.path and site.headers("fuzzer")
        real = {"bundle": site.track.bundle, "head": "abuse", "round": 1}
        for known in range(len(case.path_parameters or ()) + 1):  # so that it gets past each check
            case.path_parameters = dict(case.path_parameters or {}, **dict([*real.items()][:known]))
            sent = case.as_transport_kwargs(base_url=site.url)
            body = sent["data"] if isinstance(sent.get("data"), bytes) else b""
            request = {"method": sent["method"], "url": sent["url"], "content": body}
            generated = {k: v.encode() for k, v in sent["headers"].items() if v.isprintable()}
            generated = {k: v.strip() for k, v in generated.items() if k.lower() == "authorization"}
            for headers in ({}, generated):
                status = site.http.request(**request, headers=headers).status_code
                assert status in ((200,) if secret == "" else (401, 404))
            credentials = {"headers": secret} if secret else {"auth": site.login}
            assert site.http.request(**request, **credentials).status_code < 500

    for operation in operations:
        if mode is GenerationMode.POSITIVE or "{" in operation.path:
            limits = settings(max_examples=12, suppress_health_check=list(HealthCheck))
            limits(given(operation.as_strategy(generation_mode=mode))(check))()


def test_only_a_live_token_of_this_server_enrols(serve):
    site = serve()
    secret, claims = site.store.secret, {"sub": "a", "aud": "heedful", "exp": time.time() + 99}
    key = jwt.Key.load(secret, "HS256")
    bad = [
        tokens.issue(secret, "a", days=-1),
        tokens.issue("another server's secret, just as long", "a"),
        jwt.encode(claims, None, "none"),
        jwt.encode(claims | {"aud": "shop"}, key),
        jwt.encode(claims | {"sub": ""}, key),
        *(jwt.encode({k: v for k, v in claims.items() if k != gone}, key) for gone in claims),
        site.store.password,
    ]
    path = f"/v1/bundles/{site.track.bundle}"
    statuses = [
        site.http.get(path, headers={"Authorization": f"Bearer {token}"}).status_code
        for token in (jwt.encode(claims, key), *bad)
    ]
    assert statuses == [200] + [401] * len(bad)
    for page in ("/status", "/metrics"):
        assert site.http.get(page, headers=site.headers("a")).status_code == 401
        assert site.http.get(page, auth=("operator", "guess")).status_code == 401


def test_a_flood_is_refused_without_shutting_others_out(serve):
    site = serve(requests_per_minute=3)
    assert [site.get("a").status_code for _ in range(5)] == [200, 200, 200, 429, 429]
    assert [site.http.get("/status").status_code for _ in range(4)] == [401, 401, 401, 429]
    assert site.post("a").headers["Retry-After"] == "60"
    assert site.get("b").status_code == site.http.get("/status", auth=site.login).status_code == 200


def test_a_rate_limit_forgets_after_a_minute_and_holds_few_callers(monkeypatch):
    clock = [0]
    monkeypatch.setattr("heedful_server.web.guards.MAX_CALLERS", 2)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    limit = RateLimit(1)
    for clock[0] in (0, 60):
        limit.count("a"), limit.count("b")
        for caller in "ac":
            with pytest.raises(Refused):
                limit.count(caller)


def test_a_closed_round_is_logged_and_no_address_is(serve, caplog):
    caplog.set_level(logging.INFO, "heedful_server")
    caplog.set_level(logging.INFO, "uvicorn")
    serve().fill("a", "b", "c")
    assert "round 1 closed with 3 devices" in caplog.text and "127.0.0.1" not in caplog.text


def test_behind_a_proxy_only_the_proxy_may_connect_and_it_names_the_caller(serve):
    behind = Settings(host="0.0.0.0", proxy="192.0.2.0/24")
    peers = ["192.0.2.7", "::ffff:192.0.2.7", "127.0.0.1", "198.51.100.1"]
    assert [may_connect(behind, peer) for peer in peers] == [True, True, True, False]
    site = serve(proxy="127.0.0.1", requests_per_minute=1)
    callers = [{"X-Forwarded-For": f"198.51.100.{n}"} for n in (1, 2, 1)]
    assert [site.http.get("/status", headers=h).status_code for h in callers] == [401, 401, 429]


def test_a_broken_database_gives_503_and_no_receipt(serve, database):
    site = serve()

    def rename(old, new):
        with site.store.engine.begin() as connection:
            for table in ("updates", "keys"):
                connection.execute(text(f"ALTER TABLE {table}{old} RENAME TO {table}{new}"))

    rename("", "_away")
    assert site.post("a").status_code == site.http.get("/healthz").status_code == 503
    rename("_away", "")
    assert site.http.get("/healthz").json() == {"status": "ok"}
    assert site.post("a").json() == {"receipt": "counted"}


@pytest.fixture
def busy(serve, monkeypatch):
    """Two rounds released and one held back, an update waiting and one refused."""
    site = serve()
    site.fill("a", "b", "c")
    site.fill("d", "e", "f")
    monkeypatch.setattr(site.gate, "fault", lambda weights: "<b>recall</b> falls")
    site.fill("g", "h", "i")
    site.post("j", b"too long")
    site.fill("j")
    return site


def test_metrics_are_the_same_on_every_replica(database, busy, serve):
    page = serve().http.get("/metrics", auth=busy.login).text
    samples = [sample for f in text_string_to_metric_families(page) for sample in f.samples]
    found = {(s.name, s.labels.get("reason")): s.value for s in samples}
    assert found["heedful_refusals_total", "shape"] == 1
    names = ["rounds_closed_total", "rounds_released_total", "updates_aggregated_total"]
    names += ["waiting_updates", "head_version", "paused"]
    assert [found[f"heedful_{name}", None] for name in names] == [3, 2, 9, 1, 2, 0]
    assert "Round" in busy.http.get("/", auth=busy.login, follow_redirects=True).text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs: apt-get install chromium")
def test_chromium_shows_rounds_cohort_refusals_and_the_plot(busy, tmp_path):
    url = busy.url.replace("//", "//{}:{}@".format(*busy.login)) + "/status"
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
    options += [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
    ]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    options += [f"--user-data-dir={tmp_path}/profile", "--window-size=1100,900"]
    command = ["chromium", *options, f"--screenshot={tmp_path}/page.png", "--dump-dom", url]
    page = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    assert "abuse, version 2" in page and "Round 4 has 1 of 3 updates" in page
    assert "<td>shape</td><td>1" in page
    assert "Held back: &lt;b&gt;recall&lt;/b&gt; falls" in page
    assert (page.count('<circle class="released"'), page.count('<circle class="held"')) == (6, 3)
    pixels = np.array(Image.open(tmp_path / "page.png").convert("RGB"))
    blue = (pixels == (0x1F, 0x77, 0xD0)).all(axis=2)
    assert all(third.sum() > 100 for third in np.array_split(blue, 3, axis=1))
