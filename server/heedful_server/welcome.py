"""What `run` prints: what an app needs to enrol, and the operator to log in. No secret."""

import shlex

from heedful.sharing.connection import is_loopback
from heedful_server.folder import PASSWORD
from heedful_server.gateway import Gateway
from heedful_server.store import is_paused
from heedful_server.validation import count_labels
from heedful_server.web.guards import OPERATOR


def welcome(gateway: Gateway, url: str) -> str:
    settings, state = gateway.store.settings, gateway.store.state
    direct = is_loopback(settings.host) and not settings.proxy
    return (
        f"{_doing(gateway)}\n"
        f"  url     {url}{'' if direct else ' (give apps the https:// name on your certificate)'}\n"
        f"  key     {gateway.store.key()}\n"
        f"  token   heedful-server token DEVICE --state {shlex.quote(str(state))}\n"
        f"  app     detector.contribute(Server(url, token, key))\n"
        f"  status  {url}/status, as {OPERATOR}; the password is in {state / PASSWORD}"
    )


def _doing(gateway: Gateway) -> str:
    if hold := gateway.exposure.hold():
        return f"Serving heads, but asking for no updates: {hold}."
    with gateway.store.engine.connect() as connection:
        if is_paused(connection):
            return "Serving heads, but paused: heedful-server resume asks for updates again."
    settings, (ones, zeros) = gateway.store.settings, count_labels(gateway.tracks.examples)
    rows = f"{ones:,} validation rows labelled 1 and {zeros:,} labelled 0"
    return (
        f"Training {settings.head} in rounds of {settings.cohort} devices, "
        f"at {settings.plan} epsilon {settings.privacy_plan().epsilon:g}, "
        f"gated on {rows if ones else 'public examples only'}."
    )
