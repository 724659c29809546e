"""The names of the signals, and the kind of warning that each is evidence for."""

BULLYING = ("abuse", "insult", "threat", "hate", "sexual", "self_harm_urging")
CONTACT_RISK = (
    "personal_details",
    "photo_request",
    "meeting",
    "secrecy",
    "isolation",
    "supervision_check",
    "gifts_flattery",
    "platform_move",
    "blackmail",
)
EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
SIGNALS = BULLYING + CONTACT_RISK + EMOTIONS

EVIDENCE = {"bullying": BULLYING, "grooming": CONTACT_RISK}
KINDS = tuple(EVIDENCE)

# One unmistakable message of these warns at once, because a chat may end there.
URGENT = {"threat": "bullying", "self_harm_urging": "bullying", "blackmail": "grooming"}

# The probability from which a message counts as showing a signal.
SEEN = 0.5
