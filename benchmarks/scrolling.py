"""What the demo's UI thread spends on a chat of 100 messages, and on longer ones.

    python benchmarks/scrolling.py

The chats repeat the same 100 messages, and take turns, so that only their length differs.
"""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from heedful import Message
from heedful_demo import launch

LENGTHS, ROUNDS, FRAMES, PIXELS = (100, 10_000, 100_000), 5, 120, 30

launch.choose_screen(needed=False)
os.environ |= {"KCFG_GRAPHICS_MAXFPS": "0", "KCFG_GRAPHICS_MULTISAMPLES": "0"}
launch.configure((390, 780))


def main(folder: Path) -> None:
    app = launch.load(folder)

    from kivy.base import EventLoop
    from kivy.graphics.opengl import glFinish

    from heedful.chats import read_chats
    from heedful_demo.pages.chat import ChatPage
    from heedful_demo.pages.start import EXAMPLES_FOLDER
    from heedful_demo.records import Line

    def frames(action: Callable[[], object]) -> float:
        """CPU milliseconds for an action, and for the frames until its result is drawn."""
        start = time.thread_time()
        action()
        EventLoop.idle()
        while app.worker.waiting:
            time.sleep(0.02)
            EventLoop.idle()
        spent = time.thread_time() - start
        glFinish()  # filling the pixels is the GPU's work, even where a CPU stands in for it
        return 1000 * spent

    EventLoop.ensure_window()
    EventLoop.window.add_widget(app.build())
    files = sorted(EXAMPLES_FOLDER.iterdir())
    said = [m for file in files for chat in read_chats(file).values() for m in chat]
    signals = app.detector.score([message.text for message in said])
    chats = {length: app.store.start("Sam", ["Sam"]) for length in LENGTHS}
    for length, chat in chats.items():
        picks = enumerate((n % 100 % len(said) for n in range(length)), 1)
        lines = [
            Line(id, said[n].text, None if said[n].mine else "Sam", True, signals[n])
            for id, n in picks
        ]
        app.store.put(chat, lines)
    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    for turn in range(ROUNDS):
        for length, chat in chats.items():
            for message in said[:6]:
                frames(app.go_home)
                app.store.line.cache_clear()  # as after a restart
                times["open", length].append(frames(partial(app.open_alone, ChatPage, chat)))
                send = partial(app.deliver, chat, [Message(message.text, mine=True)])
                times["send", length].append(frames(send))
            feed = app.pages[-1].feed
            place = (length // 100 - 1) * turn // (ROUNDS - 1) * 100 + 85  # from start to end
            frames(partial(feed.go_to, place))
            times["scroll", length] += [
                frames(partial(feed.scroll, -PIXELS)) for _ in range(FRAMES)
            ]
    print(f"{'CPU ms':8}{'messages':>9}{'median':>9}{'99th':>9}{'median over that of 100':>25}")
    for (action, length), spent in sorted(times.items()):
        median, worst = np.percentile(spent, [50, 99])
        ratio = median / np.median(times[action, LENGTHS[0]])
        print(f"{action:8}{length:9,}{median:9.2f}{worst:9.2f}{ratio:25.2f}")
    app.detector.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
