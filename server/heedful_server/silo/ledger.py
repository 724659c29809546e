"""Every DP-SGD step that a silo has taken, over all rounds, runs and restarts."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from heedful.errors import HeedfulError
from heedful.privacy import accountant
from heedful.privacy.limits import check_range
from heedful_server.folder import sync

FORMAT = 1

Steps = Counter[tuple[float, float]]  # by noise multiplier and sampling rate


class Declined(HeedfulError):
    """Why a silo will not train. It depends on no private row, so the coordinator may hear it."""


@dataclass(frozen=True)
class Ledger:
    path: Path
    epsilon: float
    delta: float

    def spent(self) -> float:
        return self._cost(self._read())

    def charge(self, noise: float, rate: float, steps: int, rounds_left: int) -> float:
        """Put one round on disk before it is trained, and return the ε spent.

        It declines unless all of `rounds_left` fit, so that no budget goes on half a run.
        """
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.path.resolve()}.lock"):
            history = self._read()
            needed = self._cost(history + Counter({(noise, rate): steps * rounds_left}))
            if not needed <= self.epsilon:
                raise Declined(
                    f"the run would take its ε from {self._cost(history):.2f} to {needed:.2f}, "
                    f"and its budget is {self.epsilon:g}: ask for a lower epsilon"
                )
            history[noise, rate] += steps
            self._write(history)
        return self._cost(history)

    def _cost(self, history: Steps) -> float:
        return accountant.epsilon([(*kind, steps) for kind, steps in history.items()], self.delta)

    def _read(self) -> Steps:
        history: Steps = Counter()
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["format"] > FORMAT:
                raise Declined("the silo's ledger is from a newer heedful: upgrade heedful")
            for noise, rate, steps in stored["history"]:
                check_range("noise", noise, 0.1, 1e6)
                check_range("rate", rate, 1e-6, 1)
                check_range("steps", steps, 1, 1e12, whole=True)
                history[noise, rate] += steps
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, KeyError, RecursionError):
            raise Declined(
                "the silo's ledger is damaged, so its budget counts as spent: restore a backup"
            ) from None
        return history

    def _write(self, history: Steps) -> None:
        stored = {"format": FORMAT, "history": [[*kind, n] for kind, n in history.items()]}
        replace_file(self.path, json.dumps(stored).encode())


def replace_file(path: Path, content: bytes) -> None:
    """After a crash or a power cut, `path` is whole: the old file, or the new one."""
    path = path.resolve()
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    sync(path.parent)
