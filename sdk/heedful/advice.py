"""What a warning says, as stable codes, and their English wording for an app to use or replace."""

from collections.abc import Collection, Mapping

ACTIONS = ("tell_someone", "keep_evidence", "block", "helpline", "report", "dismiss")

CATALOGUE: Mapping[str, str] = {
    # What happened. These name the behaviour, never the person.
    "bullying": "Some messages in this chat look hurtful.",
    "grooming": "Some messages in this chat could put you at risk.",
    "threat_help": "If you think you could get hurt, tell an adult or call for help now.",
    "self_harm_help": "You matter. Please talk to someone you trust today.",
    "blackmail_help": "You do not have to do what they say. An adult can help make it stop.",
    "not_your_fault": "This is not your fault.",
    "may_be_wrong": "This warning could be wrong. You know the chat best.",
    # What the user can do.
    "tell_someone": "Tell someone you trust",
    "keep_evidence": "Keep the messages",
    "block": "Block",
    "helpline": "Talk to a helpline",
    "report": "See a report you could send",
    "dismiss": "Dismiss",
    # The signals in a warning's evidence.
    "abuse": "unkind words",
    "insult": "insults",
    "threat": "a threat",
    "hate": "hate about who people are",
    "sexual": "sexual comments",
    "self_harm_urging": "telling you to hurt yourself",
    "personal_details": "asking for personal details",
    "photo_request": "asking for pictures of you",
    "meeting": "asking to meet",
    "secrecy": "asking you to keep secrets",
    "isolation": "turning you against family or friends",
    "supervision_check": "asking if anyone is watching",
    "gifts_flattery": "gifts or flattery",
    "platform_move": "asking to move to another app",
    "blackmail": "threatening to share things about you",
}

_HELP = {
    "threat": "threat_help",
    "self_harm_urging": "self_harm_help",
    "blackmail": "blackmail_help",
}


def advise(kind: str, signals: Collection[str]) -> tuple[str, ...]:
    """Sentences first, in reading order, then `ACTIONS`."""
    extra = [code for signal, code in _HELP.items() if signal in signals]
    return (kind, *extra, "not_your_fault", "may_be_wrong", *ACTIONS)
