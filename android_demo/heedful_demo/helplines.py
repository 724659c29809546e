"""Helplines for children. An app passes its own to `Demo`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Helpline:
    name: str
    place: str
    number: str


HELPLINES = (
    Helpline("Childline", "United Kingdom", "0800 1111"),
    Helpline("Childhelp", "United States", "1-800-422-4453"),
    Helpline("Kids Help Phone", "Canada", "1-800-668-6868"),
    Helpline("Kids Helpline", "Australia", "1800 55 1800"),
    Helpline("Child helpline", "Most of Europe", "116 111"),
)
