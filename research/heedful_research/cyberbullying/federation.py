"""One federation, from its first round to its last, on Flower's stock FedAvg."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from flwr.app import ArrayRecord, Message, MetricRecord, RecordDict
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from heedful.heads import Floats
from heedful_export.training.hardware import DEVICE
from heedful_research.cyberbullying.data import TEST, TRAIN, VALIDATION, Indices, Posts
from heedful_research.cyberbullying.features import Features
from heedful_research.cyberbullying.models import build
from heedful_research.cyberbullying.selection import RULES, Rule
from heedful_research.cyberbullying.settings import Recipe, Trial
from heedful_research.cyberbullying.training import fit, fit_privately, in_order
from heedful_server.rounds.flower import new_strategy


class Client(NamedTuple):
    train: Indices
    validation: Indices


def clients_of(posts: Posts, trial: Trial) -> list[Client]:
    train, validation = posts.among(TRAIN), posts.among(VALIDATION)
    if count := trial.dealt:
        clients = [Client(train[n::count], validation[n::count]) for n in range(count)]
    else:
        silos = range(len(posts.names))
        clients = [Client(posts.among(TRAIN, n), posts.among(VALIDATION, n)) for n in silos]
    taking_part = clients if trial.alone is None else [clients[trial.alone]]
    return [client for client in taking_part if len(client.train)]


def federate(
    features: Features, trial: Trial, recipe: Recipe, rounds: int, seed: int
) -> dict[str, Any]:
    """The last model's `test` logits, and who was `kept` in each round.

    The main set-up also gives `validation` logits after each round.
    """
    posts, rows = features.posts, features.rows(trial.model, recipe, trial.emotions)
    truth = torch.from_numpy(posts.labels).float()
    labels = torch.from_numpy(posts.labels ^ (posts.silos == trial.flipped)).float()
    clients, shared = clients_of(posts, trial), posts.among(VALIDATION)
    torch.manual_seed(seed)
    model = build(trial.model, recipe, rows, lambda: features.vectors).to(DEVICE)

    def logits(of: Indices) -> Floats:
        return in_order(model, rows[of])[:, 0]

    def score(rule: Rule, client: Client) -> float:
        if rule.shared:
            return rule.score(logits(shared), truth[shared].numpy())
        return rule.score(logits(client.validation), labels[client.validation].numpy())

    rule = RULES[trial.selection] if trial.selection else None
    weights, kept, validation = _weights(model), [], []
    for number in range(rounds):
        rate, replies, scores = recipe.learning_rate * (1 - number / rounds), [], []
        for client in clients:
            _load(model, weights)
            if trial.clip is None:
                fit(model, rows[client.train], labels[client.train], recipe, rate)
            else:
                fit_privately(model, rows[client.train], labels[client.train], recipe, rate, trial)
            replies.append((_weights(model), len(client.train)))
            scores.append(score(rule, client) if rule else 0)
        kept.append(rule.keep(scores) if rule else [True] * len(clients))
        weights = average([reply for reply, keep in zip(replies, kept[-1], strict=True) if keep])
        _load(model, weights)
        if trial == Trial(trial.model):
            validation.append(logits(shared))
    test = logits(posts.among(TEST))
    return {"test": test, "kept": np.array(kept), "validation": np.array(validation)}


def average(replies: Sequence[tuple[Floats, int]]) -> Floats:
    """Of each client's weights, by its number of rows."""
    strategy = new_strategy("fedavg")
    asked, messages = Message(RecordDict(), dst_node_id=1, message_type="train"), []
    for weights, rows in replies:
        metrics = MetricRecord({"num-examples": rows})
        content = RecordDict({"arrays": ArrayRecord([weights]), "metrics": metrics})
        messages.append(Message(content, reply_to=asked))
    arrays, _ = strategy.aggregate_train(1, messages)
    assert arrays is not None
    return arrays.to_numpy_ndarrays()[0]


def _trained(model: nn.Module) -> Sequence[Tensor]:
    return [each for each in model.parameters() if each.requires_grad]


def _weights(model: nn.Module) -> Floats:
    return parameters_to_vector(_trained(model)).detach().cpu().numpy()


def _load(model: nn.Module, weights: Floats) -> None:
    vector_to_parameters(torch.tensor(weights, device=DEVICE), _trained(model))
