"""Frame times while the demo scrolls through a chat of 100 messages, and one of 10,000.

    python benchmarks/scrolling.py

Both chats repeat the same 100 messages, and take turns, so that only their length differs.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from heedful_demo import launch

LENGTHS, ROUNDS, FRAMES, PIXELS = (100, 10_000), 5, 120, 30

if not launch.has_screen():
    os.environ["SDL_VIDEODRIVER"] = "offscreen"
os.environ["KCFG_GRAPHICS_MAXFPS"] = "0"
launch.configure((390, 780))


def main(folder: Path) -> None:
    from kivy.base import EventLoop

    from heedful.chats import read_chats
    from heedful_demo.pages.chat import ChatPage
    from heedful_demo.pages.start import EXAMPLES_FOLDER
    from heedful_demo.store import Line

    def frame() -> float:
        start = time.process_time()
        EventLoop.idle()
        return 1000 * (time.process_time() - start)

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
    figures = {
        length: (statistics.median(spent), statistics.quantiles(spent, n=100)[94])
        for length, spent in times.items()
    }
    for length, (median, slow) in figures.items():
        print(f"{length:>6,} messages: median {median:.1f} ms, 95th percentile {slow:.1f} ms")
    short, long = figures.values()
    print(f"ratio: median {long[0] / short[0]:.2f}, 95th percentile {long[1] / short[1]:.2f}")
    app.detector.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
