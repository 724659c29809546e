"""The trial's phones, which use the SDK as an app does. They share one encoder."""

import copy
import random
from pathlib import Path

import typer

from heedful import Detector, HeedfulError
from heedful.privacy.plans import Plan
from heedful.sharing import Server
from heedful_server.trial.community import messages

_FEEDBACK = 4  # messages on each device


def contribute(original: Detector, plan: Plan, state: Path, server: Server) -> None:
    with Detector(copy.copy(original.model), original.settings, state_dir=state) as detector:
        for text, hurt in random.sample(messages()[0], _FEEDBACK):
            detector.conversation("game").message_feedback(text, hurt=hurt)
        detector.opt_in(plan)
        outcome = detector.contribute(server, now=True)
    if outcome.status != "sent":
        raise HeedfulError(f"a device could not contribute: {outcome.reason}")


def compare(original: Detector, server: Server) -> None:
    fresh = Detector(copy.copy(original.model), original.settings)
    outcome = fresh.refresh(server)
    if "abuse" not in outcome.installed:
        raise HeedfulError(f"a fresh device took no head: {outcome.rejected or outcome.reason}")
    typer.echo("A fresh device checked and installed it. Its mean abuse score, on unseen texts:")
    for kind, hurts in (("insults", True), ("harmless", False)):
        texts = [text for text, hurt in messages()[1] if hurt == hurts]
        old, new = (sum(s["abuse"] for s in d.score(texts)) / len(texts) for d in (original, fresh))
        typer.echo(f"  {kind:9} {old:.2f} before, {new:.2f} after")
