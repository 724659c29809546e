"""What people put around their words: a name, a link, tags.

Ordinary chat has these and our own lines do not, so the encoder would learn that they mean no harm.
"""

import random
import string

_NAMES = """
aaron abby adam ahmed aiden aisha alex ali alice amber amelia amir amy ana andre anna arjun ava
becca bella ben beth brad caleb callum cam carlos charlie chen chloe chris connor daisy dan david
deshawn diego dylan eli ella ellie emily emma eric ethan evie fatima finn freya gabe george grace
hana hannah harry hassan holly ian imani isla ivan jack jade jake jamal james jamie jason jay jen
jess joe john jordan jose josh juan julia kai kat katie keisha kevin kim kofi kyle lara laura layla
lee leo liam lily logan lucas lucy luis luke maddie malik maria mark mason matt max maya meg mei mia
mike molly mo nat nia nick nina noah olivia ollie omar oscar paige pete rach raj rob rosie ruby ryan
sam sara sarah sean sofia sophie tara theo tom tyler vic will yusuf yuki zach zara zoe
""".split()  # noqa: SIM905
_HANDLE_WORDS = ("wolf", "pixel", "ninja", "star", "gamer", "shadow", "cat", "king", "moon", "fox")
_SITES = ("youtube.com/watch?v=", "tiktok.com/t/", "imgur.com/", "x.com/i/", "reddit.com/r/", "")
_TAGS = ("fyp", "lol", "mood", "tbt", "weekend", "facts", "viral", "gaming", "monday", "meme")
_FILLERS = ("lol", "ha", "haha", "omg", "lmao", "hey", "ok", "yo", "xd")


def address(text: str, chance: random.Random) -> str:
    name = " ".join(_name(chance) for _ in range(chance.choice([1, 1, 1, 1, 1, 2, 3])))
    forms = ("{1} {0}", "{1} {0}", "{1}, {0}", "hey {1} {0}", "{0} {1}", "{0} {1}", "{0}, {1}")
    return chance.choice(forms).format(text, name)


def clutter(text: str, chance: random.Random) -> str:
    extra = chance.choice([_link, _link, _tags, _filler, _number])(chance)
    return chance.choice([f"{extra} {text}", f"{text} {extra}"])


def _name(chance: random.Random) -> str:
    name, other = chance.choice(_NAMES), chance.choice(_NAMES)
    unusual = name[: chance.randint(2, 4)] + other[-chance.randint(2, 4) :]
    joint, digits = chance.choice(["", "_", "."]), chance.choice(["", chance.randrange(2025)])
    handle = f"{chance.choice([name, 'xx', *_HANDLE_WORDS])}{joint}{chance.choice(_HANDLE_WORDS)}"
    typed = (name, name, name, name.title(), unusual, unusual.title(), f"{handle}{digits}")
    mentioned = (name, unusual.title(), f"{handle}{digits}", chance.randrange(10**12))
    return f"@{chance.choice(mentioned)}" if chance.random() < 0.3 else chance.choice(typed)


def _link(chance: random.Random) -> str:
    path = "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(5, 11)))
    site = chance.choice(_SITES) or f"{chance.choice(_HANDLE_WORDS)}.{chance.choice(['io', 'be'])}/"
    return chance.choice(["https://", "https://www.", "www."]) + site + path


def _tags(chance: random.Random) -> str:
    return " ".join(f"#{tag}" for tag in chance.sample(_TAGS, chance.randint(1, 4)))


def _filler(chance: random.Random) -> str:
    return " ".join([chance.choice(_FILLERS)] * chance.randint(2, 12))


def _number(chance: random.Random) -> str:
    return " ".join(str(chance.randrange(200)) for _ in range(chance.randint(1, 3)))
