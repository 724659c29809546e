"""Colours, fonts and icons."""

from dataclasses import dataclass
from pathlib import Path

from kivy.metrics import sp

ASSETS = Path(__file__).with_name("assets")
TEXT_FONT, ICON_FONT = str(ASSETS / "text.ttf"), str(ASSETS / "icons.ttf")


@dataclass(frozen=True)
class Palette:
    page: str
    card: str
    ink: str
    quiet: str  # ink for what matters less
    line: str
    accent: str
    on_accent: str
    tint: str
    calm: str  # behind a warning: amber, because red would frighten
    on_calm: str


LIGHT = Palette(
    *("#F3F5F7", "#FFFFFF", "#17212B", "#55626E", "#D5DBE1"),
    *("#0B6E78", "#FFFFFF", "#D9EEF0", "#FFF1D0", "#6B4700"),
)
DARK = Palette(
    *("#10161B", "#1E272F", "#E9EEF2", "#A3B0BB", "#3A4650"),
    *("#7AD3DC", "#06282C", "#173B40", "#3A3019", "#F5D48A"),
)


@dataclass
class Look:
    """What the user chose. Widgets read it as they are made, so a change rebuilds the pages."""

    dark: bool = False
    large: bool = False

    @property
    def colours(self) -> Palette:
        return DARK if self.dark else LIGHT

    def font_size(self, size: float) -> float:
        return sp(size * (1.3 if self.large else 1))


look = Look()

# Material Icons. After a change, run fonts.py: icons.ttf holds only these.
ICONS = {
    "add": "\ue145",
    "back": "\ue5c4",
    "block": "\ue14b",
    "chat": "\ue0ca",
    "check": "\ue5ca",
    "dark": "\ue51c",
    "delete": "\ue872",
    "dismiss": "\ue5cd",
    "emoji": "\uea22",
    "file": "\ue873",
    "folder": "\ue2c7",
    "helpline": "\ue0b0",
    "keep_evidence": "\ue866",
    "large": "\ue245",
    "lock": "\ue897",
    "more": "\ue5d4",
    "next": "\ue5cc",
    "no": "\ue8db",
    "off": "\ue9f5",
    "on": "\ue9f6",
    "panel": "\uf092",
    "play": "\ue037",
    "report": "\ue153",
    "reset": "\uf053",
    "send": "\ue163",
    "server": "\ue2c3",
    "settings": "\ue8b8",
    "share": "\ue80d",
    "shield": "\ue9e0",
    "swap": "\ue8d4",
    "tell_someone": "\ue87d",
    "yes": "\ue8dc",
}
