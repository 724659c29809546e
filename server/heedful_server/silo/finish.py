"""From a run's result to a bundle that warns."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from heedful.bundle import HEADS, seal
from heedful.errors import BundleError, InputError
from heedful.heads import Floats
from heedful.sharing.quality import PUBLIC_SLACK, Quality, shortfall
from heedful.text.tokeniser import SPELLING, VOCABULARY
from heedful_export.building.build import build
from heedful_export.data.files import Labelled
from heedful_export.data.rows import Row
from heedful_export.training.corpus import Example, gather
from heedful_export.training.finish import add_warnings
from heedful_export.training.recipe import Recipe, Source
from heedful_server.silo.exam import has_both, quality, read_validation
from heedful_server.silo.learner import Learner
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.result import Result
from heedful_server.silo.rows import Group, grouped, message_rows

Report = dict[str, tuple[Quality, Quality]]  # by head: the base's, then the result's


def finish(
    result: Result, base: PublicModel, out: Path, recipe: Recipe, validation: Path | None = None
) -> Report:
    """Write a bundle whose thresholds suit the new scores, or raise and write nothing."""
    result.check(base)
    if out.exists():
        raise InputError(f"{out} exists: name a new folder")
    own, rows = Labelled([], []), list[Group]()
    if validation:
        own, rows = read_validation(validation, base, result.names)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".heedful-", dir=out.parent) as temporary:
        work, lines = Path(temporary), list[Example]()
        if base.is_draft:
            recipe = replace(recipe, sources={"lines": Source()}, teacher=None)
            lines = gather(recipe, [], work).validation
        learner = Learner(base, result.names)
        report = _examine(learner, result.change, rows or _public(base, result.names, lines))
        heads = base.heads | dict(zip(result.names, learner.heads().detach().numpy(), strict=True))
        if base.is_draft:
            report |= _examine_others(learner, base, lines)
        _refuse_if_worse(report)
        staged = _stage(base, learner, heads, work, recipe)
        changed = None if base.is_draft else result.names
        add_warnings(staged, recipe, lines, [], own.chats, changed=changed)
        staged.rename(out)
    return report


def _public(base: PublicModel, names: tuple[str, ...], lines: Sequence[Example]) -> list[Group]:
    if base.is_draft:
        groups = message_rows(base, [Row(line.text, line.labels) for line in lines])
    else:
        groups = grouped(
            (features[None], {name: float(label)})
            for name in names
            for features, label in zip(*base.bundle.warmup(name), strict=True)
        )
    if untested := [name for name in names if not has_both(groups, name)]:
        raise InputError(f"there are no public examples of {untested[0]}: pass --validation")
    return groups


def _examine(learner: Learner, change: Floats, rows: Sequence[Group]) -> Report:
    before = learner.score(rows)
    learner.load(change)
    after = learner.score(rows)
    return {name: (quality(*before[name]), quality(*after[name])) for name in learner.names}


def _examine_others(learner: Learner, base: PublicModel, lines: Sequence[Example]) -> Report:
    """Training the encoder for one signal can erase what the others read from it."""
    rows = _public(base, (), lines)
    names = tuple(name for name in base.heads if name not in learner.names and has_both(rows, name))
    if not names:
        return {}
    others = Learner(base, names)
    before = others.score(rows)
    others.encoder = learner.encoder
    after = others.score(rows)
    return {name: (quality(*before[name]), quality(*after[name])) for name in names}


def _refuse_if_worse(report: Report) -> None:
    for name, (old, new) in report.items():
        if fault := shortfall(old, new, PUBLIC_SLACK):
            raise BundleError(
                f"the result is worse than its base on {name}, whose {fault}: "
                "train with a lower learning-rate, or with a robust strategy"
            )


def _stage(
    base: PublicModel, learner: Learner, heads: dict[str, Floats], work: Path, recipe: Recipe
) -> Path:
    staged = work / "bundle"
    source = work / "draft" if base.is_draft else staged
    source.mkdir()
    for name in (VOCABULARY, SPELLING) if base.is_draft else base.manifest.files:
        shutil.copyfile(
            base.folder / name if base.is_draft else base.bundle.path(name), source / name
        )
    np.savez(source / HEADS, allow_pickle=False, **heads)
    if base.is_draft:
        learner.save_encoder(source)
        replace(base.manifest, encoder="", files={}).write(source)
        build(source, source, staged, runtimes=recipe.runtimes)
    else:
        seal(staged, base.manifest)
    return staged
