"""Which server the app talks to, and every field that it would send."""

from functools import partial
from typing import TYPE_CHECKING

from heedful import Outcome, Preview, Server
from heedful_demo.boxes import card, column
from heedful_demo.controls import Field, button
from heedful_demo.pages.page import Page, boxed, heading, remark
from heedful_demo.text import Text, note

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_SERVER_FIELDS = {  # each one's heading and hint
    "url": ("Address", "https://…"),
    "token": ("Token", "From heedful-server token"),
    "key": ("Public key", "From heedful-server key"),
}


def announce(app: "Demo", outcome: Outcome) -> None:
    app.say(outcome.reason[:1].upper() + outcome.reason[1:])


def sent(app: "Demo", title: str, preview: Preview) -> Page:
    fields = [
        column(Text(name, 14, bold=True), note(value), gap=2)
        for name, value in preview.fields.items()
    ]
    rows = [
        remark(
            "This is all of it: no messages, names or counts. Like any website, the server "
            "also sees your internet address, and this phone's token."
        ),
        card(*fields, gap=14),
    ]
    return Page(app, title, lambda: rows)


def server_page(app: "Demo") -> Page:
    saved = app.store.option("server") or {}
    fields = {key: Field(hint, saved.get(key, "")) for key, (_, hint) in _SERVER_FIELDS.items()}

    def save() -> Server:
        typed = {key: field.text.strip() for key, field in fields.items()}
        server = Server(typed["url"], typed["token"], typed["key"])  # refuses bad settings
        app.store.set_option("server", typed)
        app.back()
        return server

    def refresh() -> None:
        server = save()
        app.errands.run(lambda: app.detector.refresh(server), partial(announce, app))

    rows = [
        remark("Whoever runs heedful-server can give you these."),
        *(column(heading(_SERVER_FIELDS[key][0]), boxed(field)) for key, field in fields.items()),
        button("Save and fetch the newest model", refresh),
    ]
    return Page(app, "Server", lambda: rows, footer=button("Save", save, strong=True))
