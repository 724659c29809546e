"""Training the encoder and all message heads together, with checkpoints."""

import random
import time
from pathlib import Path

import torch
from rich.progress import track
from torch import Tensor, nn

from heedful.signals import EMOTIONS
from heedful.text.tokeniser import Tokeniser
from heedful_export.encoder import Encoder
from heedful_export.training.augment import bury, vary
from heedful_export.training.batches import Batch, Pieces, by_length, highest
from heedful_export.training.corpus import Corpus, shows_a_signal
from heedful_export.training.groups import Groups
from heedful_export.training.hardware import DEVICE, fast_arithmetic
from heedful_export.training.message_heads import (
    apply,
    encode,
    known_loss,
    on_raw_features,
    targets,
)
from heedful_export.training.recipe import Recipe

CHECKPOINT_SECONDS = 120
_BURIED = 0.15
_WEIGHTS = {"insult": 1.0, "hate": 1.0} | dict.fromkeys(EMOTIONS, 0.25)  # the others weigh 2.5
_WARM_UP = 0.03
_DROPOUT = 0.1


class Student(nn.Module):
    """The heads read standardised features. On raw ones, rare signals take epochs to start."""

    def __init__(self, encoder: Encoder, signals: int, sample: Tensor) -> None:
        super().__init__()
        self.encoder = encoder
        self.mean, self.scale = sample.mean(0), sample.std(0).mean()
        self.heads = nn.Parameter(0.02 * torch.randn(signals, len(self.mean) + 1))
        self.heads.data[:, -1] = -3  # most signals are rare
        self.meaning = nn.Linear(len(self.mean), len(self.mean))

    def forward(self, batch: Batch) -> Tensor:
        with fast_arithmetic():
            features = self.encoder(batch.tokens, batch.padding, _DROPOUT)
        return (features.float() - self.mean) / self.scale


def fine_tune(
    encoder: Encoder,
    tokeniser: Tokeniser,
    corpus: Corpus,
    meanings: Tensor | None,
    recipe: Recipe,
    checkpoint: Path,
) -> Tensor:
    """Train `encoder` in place and return its heads. A resumed run ends as an unbroken one."""
    torch.manual_seed(recipe.seed)
    sample, _ = encode(encoder, tokeniser, corpus.train[:: 1 + len(corpus.train) // 500])
    student = Student(encoder, len(corpus.signals), sample).to(DEVICE)
    new = [student.heads, *student.meaning.parameters()]
    groups = [{"params": encoder.parameters(), "pace": 1}, {"params": new, "pace": 8}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    done = (0, 0)  # epochs, and steps of the next one
    if checkpoint.exists():
        weights, moments, done = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
        student.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    def save(epoch: int, step: int) -> None:
        partial = checkpoint.with_suffix(".partial")
        torch.save((student.state_dict(), optimiser.state_dict(), (epoch, step)), partial)
        partial.replace(checkpoint)

    labels = targets(corpus.train, corpus.signals)
    importance = torch.tensor([_WEIGHTS.get(s, 2.5) for s in corpus.signals], device=DEVICE)
    for epoch in range(done[0], recipe.epochs):
        chance = random.Random(f"{recipe.seed} {epoch}")
        rows, messages, intact = _draw(corpus, tokeniser, chance)
        # Small sets get small batches, so that an epoch still has enough steps.
        steps = list(by_length(messages, most_rows=min(128, max(8, len(rows) // 100))))
        chance.shuffle(steps)
        first, saved = done[1] if epoch == done[0] else 0, time.monotonic()
        for step in track(range(first, len(steps)), f"Epoch {epoch + 1} of {recipe.epochs}"):
            group, batch = steps[step], Batch.of([messages[index] for index in steps[step]])
            torch.manual_seed(hash((recipe.seed, epoch, step)))  # the same dropout on resuming
            features = student(batch)
            logits = highest(apply(student.heads, features), batch.owners, len(group))
            loss = (known_loss(logits, labels[rows[group]]) * importance).sum()
            if meanings is not None:
                wanted = meanings[rows[group][batch.owners]].float()
                distance = 1 - torch.cosine_similarity(student.meaning(features), wanted)
                loss += recipe.keep_meaning * (distance * intact[group][batch.owners]).sum()
            (loss * len(steps) / len(rows)).backward()
            nn.utils.clip_grad_norm_(student.parameters(), 2.0, foreach=True)
            progress = (epoch + (step + 0.5) / len(steps)) / recipe.epochs
            for settings in optimiser.param_groups:
                rate = recipe.learning_rate * settings["pace"]
                settings["lr"] = rate * min(progress / _WARM_UP, 1 - progress)
            optimiser.step()
            optimiser.zero_grad()
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                save(epoch, step + 1)
                saved = time.monotonic()
        save(epoch + 1, 0)
    return on_raw_features(student.heads, student.mean, student.scale)


def _draw(
    corpus: Corpus, tokeniser: Tokeniser, chance: random.Random
) -> tuple[Tensor, list[Pieces], Tensor]:
    """One epoch: each draw's row, its pieces after augmentation, and whether its sense is kept."""
    harmless = [
        example.text
        for example in corpus.train
        if example.source in ("chitchat", "foreign", "lines")
        if len(example.text) < 90 and not shows_a_signal(example.labels)
        for _ in range(20 if example.source == "foreign" else 1)
    ]
    groups = Groups(example.text for example in corpus.train)
    rows, messages, intact = [], [], []
    for index, example in enumerate(corpus.train):
        for _ in range(int(example.draws + chance.random())):
            swapped = groups.swap(example.text, chance)
            text = vary(swapped, chance)
            buried = bool(harmless) and len(text) < 120 and chance.random() < _BURIED
            pieces = tokeniser.read(bury(text, harmless, chance) if buried else text).pieces
            rows.append(index)
            messages.append(pieces)
            intact.append(swapped == example.text and not buried and len(pieces) == 1)
    return torch.tensor(rows, device=DEVICE), messages, torch.tensor(intact, device=DEVICE)
