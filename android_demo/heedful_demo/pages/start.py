"""Ways to begin a chat: an empty one, a bundled example, or an export."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful.chats import read_chats
from heedful_demo import phone
from heedful_demo.boxes import Row
from heedful_demo.controls import Field, button, item
from heedful_demo.pages.chat import ChatPage
from heedful_demo.pages.page import Page, boxed, heading
from heedful_demo.pages.replay import PACE, open_export, play

if TYPE_CHECKING:
    from heedful_demo.app import Demo

EXAMPLES_FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLES = {
    "friendly": ("Friendly", "Two friends make a plan"),
    "bullying": ("Bullying", "A chat turns unkind"),
    "contact-risk": ("Contact risk", "A stranger asks too much"),
    "group": ("Group", "A class chat piles on"),
}


def new_chat(app: "Demo") -> Page:
    def begin(*_: object) -> None:
        title = name.text.strip() or "New friend"
        app.open_alone(ChatPage, app.store.start(title, [title]))

    def choose() -> None:
        if phone.ANDROID:
            phone.pick_file(partial(open_export, app))
        else:
            app.open(folder_page, Path.cwd())

    name = Field("Their name", on_text_validate=begin)
    rows = [
        heading("Write both sides yourself"),
        Row(boxed(name), button("Start", begin, strong=True, size_hint_x=0.4)),
        heading("Replay an example"),
        *examples(app),
        heading("Or bring your own"),
        item("folder", "Open a chat export", "WhatsApp, Telegram or CSV", choose),
    ]
    return Page(app, "New chat", lambda: rows)


def examples(app: "Demo") -> list[Widget]:
    def replay(name: str) -> None:
        play(app, read_chats(EXAMPLES_FOLDER / f"{name}.txt"), PACE)

    return [item("play", *words, partial(replay, name)) for name, words in EXAMPLES.items()]


def folder_page(app: "Demo", folder: Path) -> Page:
    """The desktop's file picker."""

    def visit(path: Path) -> None:
        if path.is_dir():
            app.open(folder_page, path.resolve())
        else:
            open_export(app, nullcontext(path))

    def entry(path: Path) -> Widget:
        return item("folder" if path.is_dir() else "file", path.name, "", partial(visit, path))

    typed = Field("Or type a path")
    typed.bind(on_text_validate=lambda _: visit(folder / Path(typed.text.strip()).expanduser()))
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    rows = [boxed(typed), item("back", "Up one folder", "", partial(visit, folder.parent)), *paths]
    return Page(app, folder.name or str(folder), lambda: rows, entry)
