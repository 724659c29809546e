"""The phone's client, against the real server and against one that misbehaves."""

import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse

from heedful import DpSgd, InputError, WholeDevice
from heedful.learning.task import bundle_id
from heedful.sharing import Server, wire
from heedful.sharing.signing import Link, public
from heedful_server import keys
from heedful_server.releases import roll_back


@pytest.fixture
def mock(tiny):
    """Answers as `reply(method, path, body)` says: (status, body, headers), or None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            http.requests.append((self.command, self.path, body))
            if reply := http.reply(self.command, self.path, body):
                self.send_response(reply[0])
                for header in ({"Content-Length": len(reply[1])} | reply[2]).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply[1])

        do_POST = do_GET

    def says(releases=(), offer=None, bundle=None, private=None, to_post=None):
        private = private or http.private
        check_in = wire.CheckIn(bundle or bundle_id(tiny), releases, offer)
        signed = wire.write(check_in, private, [Link(public(private), "")])
        body, receipt = JSONResponse(jsonable_encoder(signed)).body, b'{"receipt": "counted"}'
        replies = {"GET": (200, body, {}), "POST": to_post or (200, receipt, {})}
        http.reply = lambda method, *_: replies[method]

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.private, http.says = [], Ed25519PrivateKey.generate(), says
        http.server = Server(f"http://127.0.0.1:{http.server_port}", "t", public(http.private))
        http.posts = lambda: [request for request in http.requests if request[0] == "POST"]
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield http
        http.shutdown()


def offer(round=1, head="abuse", plan=None, seed=b"seed"):
    return wire.Offer(round, head, plan or WholeDevice(), seed)


def test_nothing_is_sent_before_opt_in_and_no_update_before_its_date(mock, phone):
    mock.says(offer=offer())
    detector = phone(opt_in=False)
    assert (detector.contribute(mock.server, now=True).status, mock.requests) == ("opted_out", [])
    detector.opt_in()
    assert detector.contribute(mock.server).reason == "no update is due"
    assert (mock.posts(), detector.privacy().spent) == ([], 0)


def test_refresh_sends_no_update_even_when_one_is_due(mock, phone):
    mock.says(offer=offer())
    assert (phone(days=(0, 0)).refresh(mock.server).status, mock.posts()) == ("checked", [])


def test_requests_differ_only_in_one_byte_whatever_a_device_holds(mock, phone):
    mock.says(offer=offer())
    busy = phone("busy")
    busy.conversation("chat").message_feedback("you turnip", hurt=True)
    for detector in (busy, phone("empty")):
        assert detector.contribute(mock.server, now=True).status == "sent"
    seen = [(method, path, len(body)) for method, path, body in mock.requests]
    assert seen[:2] == seen[2:] and seen[1][2] == 1


def test_no_choice_of_round_head_or_seed_draws_a_second_update(mock, phone):
    detector = phone()
    for asked in (offer(), offer(2), offer(head="bullying"), offer(seed=b""), offer(plan=DpSgd())):
        mock.says(offer=asked)
        detector.contribute(mock.server, now=True)
    assert (len(mock.posts()), detector.privacy().spent) == (1, 4)


@pytest.mark.parametrize(
    "asked", [offer(plan=WholeDevice(4.1)), offer(plan=DpSgd(0.5)), offer(head="../nothing")]
)
def test_a_looser_plan_or_an_unknown_head_is_not_answered(mock, phone, asked):
    mock.says(offer=asked)
    detector = phone()
    assert detector.contribute(mock.server, now=True).status != "sent"
    assert (mock.posts(), detector.privacy().spent) == ([], 0)


def test_the_server_cannot_lengthen_a_fit_to_time_it(mock, phone):
    detector = phone(plan=DpSgd(steps=10))
    for steps, status in ((200, "checked"), (10, "sent")):
        mock.says(offer=offer(plan=DpSgd(steps=steps)))
        assert detector.contribute(mock.server, now=True).status == status


def test_a_lost_reply_is_followed_by_the_same_bytes_after_a_restart(serve, mock, phone):
    site, losing = serve(plan="dp-sgd"), [True]

    def relay(method, path, body):
        reply = site.http.request(method, path, content=body, headers=site.headers("phone"))
        return None if method == "POST" and losing else (reply.status_code, reply.content, {})

    mock.reply, server = relay, replace(mock.server, key=site.local.key)
    with phone(plan=DpSgd()) as detector:
        assert detector.contribute(server, now=True).status == "failed"
    losing.clear()
    detector = phone(opt_in=False)
    assert detector.contribute(server, now=True).status == "sent"
    first, second = mock.posts()
    assert first == second and detector.privacy().releases == 1
    assert site.column("SELECT payload FROM updates") == [first[2]]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ((200, b"<h1>Welcome to the hotel's network</h1>", {}), True),
        ((200, b'{"receipt": "counted"}', {"Content-Length": 99}), True),
        ((307, b"", {"Location": "/elsewhere"}), True),
        ((401, b'{"detail": "expired"}', {}), True),
        ((409, b'{"detail": "round"}', {}), True),
        ((422, b"a proxy's page", {}), True),
        ((500, b"[" * 100_000, {}), True),
        ((422, b'{"detail": "\\u001b[2Jshape"}', {}), False),
    ],
    ids=["portal", "cut", "redirect", "token", "round", "proxy", "deep", "final"],
)
def test_an_update_is_kept_until_its_receipt_or_a_final_refusal(mock, phone, reply, kept):
    mock.says(offer=offer(), to_post=reply)
    detector = phone()
    outcome = detector.contribute(mock.server, now=True)
    assert outcome.status in ("failed", "refused") and outcome.reason.isprintable()
    assert (detector.device.pending() is not None, len(mock.requests)) == (kept, 2)


def test_a_stuck_update_does_not_keep_new_heads_away(mock, phone, tiny):
    detector, stuck = phone(), (409, b'{"detail": "round"}', {})
    mock.says(offer=offer(), to_post=stuck)
    detector.contribute(mock.server, now=True)
    mock.says([wire.Release("abuse", 1, tiny.heads()["abuse"])], to_post=stuck)
    assert detector.contribute(mock.server, now=True).installed == {"abuse": 1}


def test_failures_back_off_across_restarts_and_obey_retry_after(mock, phone, monkeypatch):
    clock = [time.time()]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    mock.reply = lambda *_: (503, b"", {})
    for ceiling in (60, 120, 240):
        with phone() as detector:
            wait = detector.contribute(mock.server).retry_after
            assert ceiling / 2 <= wait <= ceiling
            assert detector.contribute(mock.server).status == "waiting"
        clock[0] += wait + 1
    assert len(mock.requests) == 3
    mock.reply, detector = lambda *_: (429, b"", {"Retry-After": "999999999"}), phone()
    assert detector.contribute(mock.server).retry_after == 86_400
    mock.says()
    clock[0] -= 3600  # a clock that is set back ends the wait
    assert detector.contribute(mock.server).status == "checked"


def test_a_bad_head_is_refused_and_the_last_good_one_kept(mock, phone, tiny):
    good = tiny.heads()["abuse"] + 0.5
    mock.says([wire.Release("abuse", 5, good)])
    with phone() as detector:
        assert detector.contribute(mock.server).installed == {"abuse": 5}
    detector, silenced = phone(), np.append(good[:-1], -1e4)
    for release, why in [
        (wire.Release("abuse", 4, good + 1), "older"),
        (wire.Release("abuse", 6, good[1:]), "shape"),
        (wire.Release("abuse", 6, good * np.inf), "finite"),
        (wire.Release("abuse", 6, silenced), "recall falls from 1.000 to 0.000"),
        (wire.Release("joy", 1, good), "no examples"),
        (wire.Release("other", 1, good), "does not have"),
    ]:
        mock.says([release])
        assert why in detector.contribute(mock.server).rejected[release.head]
    next_one, stranger = [wire.Release("abuse", 6, good + 1)], Ed25519PrivateKey.generate()
    for forgery, why in [
        ({"private": stranger}, "not signed"),
        ({"bundle": "0"}, "another bundle"),
    ]:
        mock.says(next_one, offer(), **forgery)
        outcome = detector.contribute(mock.server, now=True)
        assert outcome.status == "refused" and why in outcome.reason
    assert (detector.device.head("abuse").tolist(), mock.posts()) == (good.tolist(), [])


def test_an_address_in_place_of_a_server_is_named(phone):
    for call in (phone().contribute, phone().refresh):
        with pytest.raises(InputError, match=r"pass a Server\(url, token, key\), got a str"):
            call("https://heedful.example.org")


def test_phones_follow_key_rotations_and_then_distrust_the_old_key(serve, database, mock, phone):
    site, detector = serve(), phone()
    pinned, old = site.enrol("phone"), keys.private_key(site.store.state, site.local.key)
    assert pinned.key != site.store.rotate_key() != site.store.rotate_key()
    assert [path.name for path in (site.store.state / "keys").iterdir()] == [site.local.key]
    site.fill("a", "b", "c")
    assert detector.contribute(pinned).installed == {"abuse": 1}
    roll_back(site.store, 0)
    assert detector.contribute(pinned).installed == {"abuse": 2}
    mock.says(private=old)
    assert detector.contribute(replace(pinned, url=mock.server.url)).status == "refused"


def test_tls_is_verified_by_authority_and_by_name(serve, phone, certificate):
    ours, theirs = certificate("127.0.0.1"), certificate("127.0.0.2")
    server, detector = serve(**ours).enrol("phone"), phone()
    for untrusted in (replace(server, ca_file=None), serve(**theirs).enrol("phone")):
        assert "certificate is refused" in detector.contribute(untrusted, now=True).reason
    assert server.url.startswith("https://")
    assert detector.contribute(server, now=True).status == "sent"
    with pytest.raises(InputError, match="matching pair"):
        serve(tls_cert=ours["tls_cert"], tls_key=theirs["tls_key"])
