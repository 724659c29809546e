"""Frame times while the demo scrolls through a chat of 100 messages, and one of 10,000.

    python benchmarks/scrolling.py

Both chats repeat the same 100 messages, and take turns, so that only their length differs.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from heedful_demo import launch

LENGTHS, ROUNDS, FRAMES, PIXELS = (100, 10_000), 5, 120, 30

if not launch.has_screen():
    os.environ["SDL_VIDEODRIVER"] = "offscreen"
os.environ |= {"KCFG_GRAPHICS_MAXFPS": "0", "KCFG_GRAPHICS_MULTISAMPLES": "0"}
launch.configure((390, 780))


def main(folder: Path) -> None:
    from kivy.base import EventLoop
    from kivy.graphics.opengl import glFinish

    from heedful.chats import read_chats
    from heedful_demo.pages.chat import ChatPage
    from heedful_demo.pages.start import EXAMPLES_FOLDER
    from heedful_demo.store import Line

    def frame() -> float:
        start = time.process_time()
        EventLoop.idle()
        spent = time.process_time() - start
        glFinish()  # filling the pixels is the GPU's work, even where a CPU stands in for it
        return 1000 * spent

    app = launch.load(folder)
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
    times: dict[int, list[float]] = {length: [] for length in LENGTHS}
    for turn in range(ROUNDS):
        for length, chat in chats.items():
            app.open_alone(ChatPage, chat)
            feed = app.pages[-1].feed
            feed.go_to((length // 100 - 1) * turn // (ROUNDS - 1) * 100 + 85)  # start to end
            frame()
            for _ in range(FRAMES):
                feed.scroll(-PIXELS)
                times[length].append(frame())
    short, long = (np.percentile(spent, [50, 99, 100]) for spent in times.values())
    print(f"{'CPU ms a frame':16}{'median':>8}{'99th':>8}{'worst':>8}")
    for name, row in {
        "100 messages": short,
        "10,000 messages": long,
        "ratio": long / short,
    }.items():
        print(f"{name:16}" + "".join(f"{figure:8.2f}" for figure in row))
    app.detector.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
