"""Joining two copies of a conversation: ours in memory, and one that another process has stored."""

from dataclasses import replace

from heedful.alarm import MAX_WARNINGS, Alarm
from heedful.history import MAX_IDS, History


def rebase(ours: History, theirs: History, saved: int) -> None:
    """Make `ours` into `theirs`, followed by our messages after the position `saved`."""
    shift = max(theirs.position - saved, 0)
    own = set(ours.windows.own.entries)
    added = sorted((e for e in ours.entries() if e.position > saved), key=lambda e: e.position)
    for entry in added:
        if entry.id in ours.seen and entry.id in theirs.seen:  # both took it, and it counts once
            theirs.windows.remove(entry.id)
            theirs.seen[entry.id] = ours.seen[entry.id]
        entry.position += shift
        theirs.windows.add(entry, mine=entry in own)
    ours.windows, ours.position = theirs.windows, ours.position + shift
    ours.risks = ours.risks if added else theirs.risks
    # Under another salt, a duplicate of ours passes for an edit, and so still counts once.
    seen = theirs.seen | {id: digest for id, digest in ours.seen.items() if id not in theirs.seen}
    ours.salt, ours.seen = theirs.salt, dict(list(seen.items())[-MAX_IDS:])
    later = [m._replace(position=m.position + shift) for m in ours.milestones if m.position > saved]
    ours.milestones = theirs.milestones + later
    ours.warned = {
        id: m._replace(position=m.position + shift * (m.position > saved))
        for id, m in ours.warned.items()
    }
    ours.alarm.told = {topic: at + shift * (at > saved) for topic, at in ours.alarm.told.items()}
    _adopt(ours.alarm, theirs.alarm)


def drop_saved(ours: History, saved: int) -> None:
    """The other process erased the conversation. Before `rebase`, this erases it here too."""
    ours.warned = {id: moment for id, moment in ours.warned.items() if moment.position > saved}
    alarm, added = ours.alarm, {entry.id for entry in ours.entries() if entry.position > saved}
    alarm.warnings = {id: warning for id, warning in alarm.warnings.items() if id in ours.warned}
    alarm.dismissed &= alarm.warnings.keys()
    alarm.told = {topic: at for topic, at in alarm.told.items() if at > saved}
    alarm.standing = set()
    ours.seen = {id: digest for id, digest in ours.seen.items() if id in added}


def _adopt(ours: Alarm, theirs: Alarm) -> None:
    """Our warnings keep their ids, which the app already holds."""
    told = ours.told | {t: max(at, ours.told.get(t, 0)) for t, at in theirs.told.items()}
    known = {(warning.kind, warning.evidence): id for id, warning in ours.warnings.items()}
    for warning in theirs.warnings.values():
        id = known.get((warning.kind, warning.evidence), max(ours.warnings, default=0) + 1)
        ours.warnings.setdefault(id, replace(warning, id=id))
        if warning.id in theirs.dismissed:
            ours.dismiss(id, 0)
    ours.told, ours.warnings = told, dict(list(ours.warnings.items())[-MAX_WARNINGS:])
