"""Consent, the budget, what would be sent, and deleting it all."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful import Outcome, Preview, PrivacyStatus
from heedful_demo.boxes import card
from heedful_demo.charts import meter
from heedful_demo.controls import button, item, switch
from heedful_demo.pages.page import Page, confirm, heading, remark
from heedful_demo.pages.server import announce, sent, server_page
from heedful_demo.text import note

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
_FORGOTTEN = "This phone will forget what it learned from you. Your chats stay."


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

    def _rows(self) -> list[Widget]:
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
            *([contribute] if status.opted_in else []),
            *([remark("The server can tell if you contribute early.")] if due else []),
            heading("Your data"),
            item(
                "reset",
                "Forget my answers",
                answers,
                lambda: app.open(confirm, "Forget my answers?", _FORGOTTEN, self._forget),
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
            announce(app, outcome)
            self._after(lambda: None)

        if server := app.server():
            app.say("Contacting the server…")
            app.errands.run(lambda: app.detector.contribute(server, now=True), done)
        else:
            app.open(server_page)

    def _forget(self) -> None:
        self._after(self._app.detector.reset_personalisation)
        self._app.back()

    def _delete(self) -> None:
        app = self._app
        for chat in list(app.store.chats.values()):
            app.inbox.delete(chat)
        app.store.set_option("server", None)
        app.worker.run(app.detector.opt_out)
        app.worker.run(app.detector.forget, lambda _: app.say("Your data has been deleted."))
        app.go_home()
