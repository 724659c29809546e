"""Consent, the budget, what would be sent, and deleting it all."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful import Outcome, Preview, PrivacyStatus, Server
from heedful_demo.boxes import card, column
from heedful_demo.charts import meter
from heedful_demo.controls import Field, button, item, switch
from heedful_demo.pages.page import Page, boxed, confirm, heading, remark
from heedful_demo.text import Text, note

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_ABOUT = (
    "Your messages never leave this phone. If you turn this on, the phone sends one tiny, "
    "scrambled hint about your answers, once. Many hints together make warnings better."
)
_DELETED = (
    "This deletes your chats, kept messages, warnings and answers from this phone, and turns "
    "sharing off. The phone only remembers how much of its privacy budget it has used."
)
_SERVER_FIELDS = {"url": "Address", "token": "Token", "key": "Public key"}


class PrivacyPage(Page):
    def __init__(self, app: "Demo") -> None:
        super().__init__(app, "Privacy", self._rows)
        self._app = app
        self._known: tuple[PrivacyStatus, Preview] | None = None
        self._after(lambda: None)

    def _after(self, work: Callable[[], object]) -> None:
        """Do `work` in the background, then show how things stand."""

        def look_up() -> tuple[PrivacyStatus, Preview]:
            work()
            return self._app.detector.privacy(), self._app.detector.preview()

        self._app.worker.run(look_up, lambda known: setattr(self, "_known", known))

    def _rows(self) -> list[Widget | None]:
        if self._known is None:
            return []
        app, detector, (status, preview) = self._app, self._app.detector, self._known
        toggle = detector.opt_out if status.opted_in else detector.opt_in
        address = (app.store.option("server") or {}).get("url", "Not set")
        due = status.release_date if status.opted_in and status.remaining else None
        budget = card(
            meter(
                "Privacy budget spent",
                f"ε {status.spent:g} of {status.budget:g}",
                status.spent / status.budget if status.budget else 0,
            ),
            note(f"The hint is planned for {due.day} {due:%B %Y}.") if due else None,
        )
        contribute = button("Contribute now", self._contribute, strong=True)
        answers = f"{status.feedback} on this phone"
        fields = "What was sent" if preview.update else "What would be sent"
        return [
            remark(_ABOUT),
            switch("shield", "Help improve warnings", status.opted_in, lambda: self._after(toggle)),
            budget,
            item("file", fields, "See every field", lambda: app.open(sent, fields, preview)),
            item("server", "Server", address, lambda: app.open(server_page)),
            contribute if status.opted_in else None,
            remark("The server can tell if you contribute early.") if due else None,
            heading("Your data"),
            item(
                "reset",
                "Forget my answers",
                answers,
                lambda: self._after(detector.reset_personalisation),
            ),
            item(
                "delete",
                "Delete my data",
                "",
                lambda: app.open(confirm, "Delete my data?", _DELETED, self._delete),
            ),
        ]

    def _contribute(self) -> None:
        app = self._app

        def done(outcome: Outcome) -> None:
            app.say(outcome.reason)
            self._after(lambda: None)

        if server := app.server():
            app.say("Contacting the server…")
            app.errands.run(lambda: app.detector.contribute(server, now=True), done)
        else:
            app.open(server_page)

    def _delete(self) -> None:
        app = self._app
        for chat in list(app.store.chats.values()):
            app.store.delete(chat)
        app.store.set_option("server", None)
        app.worker.run(app.detector.opt_out)
        app.worker.run(app.detector.forget, lambda _: app.say("Your data has been deleted."))
        app.go_home()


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
    fields = {key: Field(hint, saved.get(key, "")) for key, hint in _SERVER_FIELDS.items()}

    def save() -> Server:
        typed = {key: field.text.strip() for key, field in fields.items()}
        server = Server(typed["url"], typed["token"], typed["key"])  # refuses bad settings
        app.store.set_option("server", typed)
        app.back()
        return server

    def refresh() -> None:
        server = save()
        app.errands.run(lambda: app.detector.refresh(server), lambda done: app.say(done.reason))

    rows = [
        remark("Whoever runs heedful-server can give you these."),
        *map(boxed, fields.values()),
        button("Save and fetch the newest model", refresh),
    ]
    return Page(app, "Server", lambda: rows, footer=button("Save", save, strong=True))
