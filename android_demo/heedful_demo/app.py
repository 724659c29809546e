"""The app: a stack of pages over one inbox."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from kivy.app import App
from kivy.base import ExceptionHandler, ExceptionManager
from kivy.clock import Clock
from kivy.core.window import Window

from heedful import CATALOGUE, Detector, HeedfulError, Message, Server
from heedful_demo import phone
from heedful_demo.frame import Frame
from heedful_demo.helplines import HELPLINES, Helpline
from heedful_demo.inbox import Inbox
from heedful_demo.look import ASSETS, look
from heedful_demo.pages.home import home
from heedful_demo.pages.page import Page
from heedful_demo.records import Chat
from heedful_demo.store import Store
from heedful_demo.worker import T, Worker

_BACK = 27  # Escape, and Android's Back


class Demo(App):
    """`wording` replaces any of `heedful.CATALOGUE`'s sentences. `folder` holds the chats."""

    title, icon = "Heedful", str(ASSETS / "icon.png")

    def __init__(
        self,
        detector: Detector,
        folder: Path,
        wording: Mapping[str, str] = CATALOGUE,
        helplines: Sequence[Helpline] = HELPLINES,
    ) -> None:
        super().__init__()
        self.detector, self.store = detector, Store(folder / "chats.sqlite")
        self.wording, self.helplines = {**CATALOGUE, **wording}, helplines
        self.changed = Clock.create_trigger(lambda _: self.pages[-1].update())
        # Files and the network have a thread of their own, so that they never hold up a score.
        self.worker, self.errands = Worker(self._post), Worker(self._post)
        self.inbox = Inbox(self.store, detector, self.worker)
        self.pages: list[Page] = []
        self._makers: list[Callable[[], Page]] = []

    def build(self) -> Frame:
        self.root = Frame()
        self.say = self.root.say
        self._makers = [partial(home, self)]
        self.restyle(**self.store.option("look") or {})
        Window.bind(on_keyboard=self._on_key)
        ExceptionManager.add_handler(_Apology(self.say))
        self.on_resume()
        return self.root

    def open(self, page: Callable[..., Page], *arguments: Any) -> None:
        make = partial(page, self, *arguments)
        self.pages.append(make())
        self._makers.append(make)
        self._keep(len(self.pages))

    def open_alone(self, page: Callable[..., Page], *arguments: Any) -> None:
        """Open a page from which Back leads home."""
        del self.pages[1:], self._makers[1:]
        self.open(page, *arguments)

    def lead_on(self, worker: Worker, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Slow work that ends in a new page, unless the user has left, or an earlier tap won."""
        page = self.pages[-1]

        def arrive(result: T) -> None:
            if self.pages[-1] is page:
                then(result)

        worker.run(work, arrive)

    def back(self) -> None:
        self._keep(len(self.pages) - 1)

    def go_home(self) -> None:
        self._keep(1)

    def restyle(self, **choices: bool) -> None:
        vars(look).update(choices)
        self.store.set_option("look", vars(look))
        self.pages.clear()
        for make in self._makers:
            self.pages.append(make())
        self._keep(len(self.pages))

    def deliver(self, chat: Chat, messages: list[Message], *_: float) -> None:
        if chat.id in self.store.chats:  # a replay may outlast its chat
            self.inbox.add(chat, messages)
            self.changed()

    def server(self) -> Server | None:
        saved = self.store.option("server")
        return saved and Server(**saved)

    def on_pause(self) -> bool:
        self.detector.flush()  # Android may kill a paused app without a word
        return True

    def on_resume(self) -> None:
        if server := self.server():  # the SDK connects only if the user has opted in
            self.errands.run(lambda: self.detector.contribute(server))

    def run(self) -> None:
        try:
            super().run()
        finally:
            for part in (self.worker, self.errands, self.detector, self.store):
                part.close()

    def open_settings(self, *_: Any) -> bool:
        return False  # F1 would open Kivy's own

    def _keep(self, depth: int) -> None:
        del self.pages[depth:], self._makers[depth:]
        self.pages[-1].update()
        self.root.present(self.pages[-1])

    def _post(self, finish: Callable[[], None]) -> None:
        def on_ui_thread(_: float) -> None:
            self.changed()
            finish()

        Clock.schedule_once(on_ui_thread)

    def _on_key(self, _: Any, key: int, *__: Any) -> bool:
        if key == _BACK and len(self.pages) > 1:
            self.back()
        elif key == _BACK:
            phone.leave()
        return key == _BACK


class _Apology(ExceptionHandler):
    """A problem that the user can mend is said on the screen, and the app goes on."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say

    def handle_exception(self, error: BaseException) -> int:
        if not isinstance(error, HeedfulError | OSError | sqlite3.OperationalError):
            return ExceptionManager.RAISE
        if isinstance(error, OSError) and error.filename:
            self._say(f"{error.strerror}: {error.filename}")
        else:
            self._say(str(error))
        return ExceptionManager.PASS
