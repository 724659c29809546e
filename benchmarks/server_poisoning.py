"""What hostile devices do to a fleet on GameTox: python benchmarks/server_poisoning.py [BUNDLE]

10,000 devices of four messages make 20 rounds, under the default plan. A hostile device knows its
whole cohort's true gradient, and sends the valid byte that moves the head furthest up it.
"""

import sys
from dataclasses import astuple

import numpy as np

from heedful import Detector
from heedful.learning.update import gradient, make_update
from heedful.privacy.randomness import Randomness
from heedful.sharing.quality import Quality
from heedful_export.data import suites
from heedful_research.simulation.dealing import deal
from heedful_research.simulation.messages import Messages
from heedful_server.exposure import FEWEST
from heedful_server.gate import Gate
from heedful_server.rounds import Training

SEEDS, DEVICES, ROUNDS, VALIDATION = 20, 10_000, 20, 2000
HOSTILE = (0, 0.01, 0.05, 0.2)


def released_head(messages, training, gate, hands, hostile, seed):
    """The last head released, and how many were."""
    random, weights, state, releases = Randomness.for_simulation(seed), training.start, b"", 0
    every_byte = [bytes([number]) for number in range(training.plan.choices)]
    for round in range(1, ROUNDS + 1):
        cohort = hands[round - 1 :: ROUNDS]
        uphill = gradient(messages.take(np.concatenate(cohort)), weights, training.space)
        changes = []
        for number, hand in enumerate(cohort):
            task = training.task(round, weights, f"{seed} {round} {number}".encode())
            if number < hostile * len(cohort):
                choices = [training.decode(byte, task.seed) for byte in every_byte]
                changes.append(max(choices, key=uphill.dot))
            else:
                payload = make_update(task, messages.take(hand), training.space, random)
                changes.append(training.decode(payload, task.seed))
        proposed, next_state = training.aggregate(weights, changes, state)
        proposed, fault = gate.judge(proposed, weights)
        if not fault:
            weights, state, releases = proposed, next_state, releases + 1
    return weights, releases


def main(bundle=None):
    model = Detector.load(bundle).model
    messages = Messages.read(model, suites.gametox(), "abuse")
    training, runs, firsts = Training(model.bundle, "abuse"), {}, []
    for seed in range(SEEDS):
        chance = np.random.default_rng(seed)
        hands, held_out = deal(messages, DEVICES, 4, chance)
        held_out, labels = chance.permutation(held_out), messages.rows.labels
        validation, test = map(messages.take, np.split(held_out, [VALIDATION]))
        fewest = [held_out[labels[held_out] == label][:FEWEST] for label in (0, 1)]
        assert np.isin(fewest, held_out[:VALIDATION]).all(), "they must not be test rows"
        gates = {
            f"{VALIDATION:,} validation rows": validation,
            f"{FEWEST} rows of each label": messages.take(np.concatenate(fewest)),
            "Public examples only": None,
        }
        first = np.array(astuple(Quality.of(test.logits(training.start), test.labels > 0.5, 0.5)))
        firsts.append(first)
        for name, rows in gates.items():
            gate = Gate(model.bundle, "abuse", rows)
            for hostile in HOSTILE:
                head, releases = released_head(messages, training, gate, hands, hostile, seed)
                last = astuple(Quality.of(test.logits(head), test.labels > 0.5, 0.5))
                runs.setdefault((name, hostile), []).append([*(last - first), releases])
    print("The first head's AUC, recall and false alarms:", np.mean(firsts, axis=0).round(3))
    header = "Gate|Hostile|AUC gain|Share kept|Worst seed|Recall|False alarms|Rounds released"
    print(f"| {header.replace('|', ' | ')} |\n{'|---' * 8}|")
    for (name, hostile), found in runs.items():
        auc, recall, false_alarms, releases = np.mean(found, axis=0)
        kept, worst = auc / np.mean(runs[name, 0], axis=0)[0], np.min(found, axis=0)[0]
        print(
            f"| {name} | {hostile:.0%} | {auc:+.3f} | {kept:.0%} | {worst:+.3f} | {recall:+.3f} "
            f"| {false_alarms:+.3f} | {releases:.1f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
