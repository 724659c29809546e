"""A silo's side: the ClientApp. A reply is one noisy vector, with no count, loss or timing."""

import logging
import math
import time
from functools import cache

from flwr.app import Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp

from heedful.command import printable
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.privacy.accountant import noise_for
from heedful.privacy.limits import check_range
from heedful_export.data.files import read_labelled
from heedful_server.silo import dp_sgd, vectors
from heedful_server.silo.learner import Learner
from heedful_server.silo.ledger import Declined
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.rows import Group, chat_rows, message_rows
from heedful_server.silo.settings import Silo, Training

app = ClientApp()
log = logging.getLogger("flwr")


@cache
def prepare(silo: Silo) -> tuple[PublicModel, list[Group], list[Group]]:
    """The base, and the silo's messages and conversations as that base reads them."""
    base, data = PublicModel(silo.base), read_labelled(silo.data, silo.kind, silo.predators)
    messages, chats = message_rows(base, data.rows), chat_rows(base, data.chats)
    if not messages and not chats:
        raise InputError(f"{silo.data} has nothing for this base: label messages, or use a bundle")
    return base, messages, chats


@app.train()
def train(message: Message, context: Context) -> Message:
    started = time.monotonic()
    try:
        silo = Silo.read(context.node_config)
        try:
            step = _step(message.content, silo)
        finally:
            _keep_pace(silo.pace, time.monotonic() - started)
    except Declined as refusal:
        log.warning("Declined: %s", printable(str(refusal)))
        return Message(Error(0, str(refusal)), reply_to=message)
    except Exception:
        # Flower would send the error's text, which may name a line of the file.
        log.exception("Could not train")
        return Message(Error(0, "the silo could not train: its own log says why"), reply_to=message)
    return Message(vectors.reply(step), reply_to=message)


def _step(request: RecordDict, silo: Silo) -> Floats:
    """How far this round moves the weights. It is paid for before any of it is computed."""
    base, messages, chats = prepare(silo)
    try:
        config = dict(request.config_records.get("config", {}))
        if config.pop("base", None) != base.id:
            raise InputError("the silo has another base model: give both sides the same one")
        number = config.pop("server-round", None)
        training = Training.read(config)
        check_range("the round", number, 1, training.rounds, whole=True)
        learner = Learner(base, training.names)
        before = vectors.unpacked(request, learner.size)
        rate, steps = training.sampling_rate, training.steps
        noise = noise_for(training.epsilon, silo.delta, rate, steps * training.rounds)
    except InputError as error:
        raise Declined(str(error)) from None
    assert isinstance(number, int)
    spent = silo.open().charge(noise, rate, steps, rounds_left=training.rounds - number + 1)
    log.info("Round %d of %d: ε = %.2f of %g", number, training.rounds, spent, silo.epsilon)
    learner.load(before)
    dp_sgd.fit(learner, chats if learner.reads_windows else messages, training, noise)
    return (learner.changed() - before).clip(-vectors.reach(training), vectors.reach(training))


def _keep_pace(pace: float, elapsed: float) -> None:
    """Training takes longer on more rows, so a reply waits for `pace`, or a doubling of it."""
    due = pace * 2 ** math.ceil(math.log2(max(1, elapsed / pace)))
    if due > pace:
        log.warning("The round took %.1f s: set a pace above that, to hide it fully", elapsed)
    time.sleep(max(0, due - elapsed))
