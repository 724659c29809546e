"""Properties of lists and text. Kivy needs a process of its own, so a test runs this file."""

import os
from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from heedful_demo import launch

os.environ |= {"SDL_VIDEODRIVER": "offscreen", "KIVY_METRICS_DENSITY": "1"}
launch.configure((360, 640))
VIEW, MARGIN = 500, 12


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    heights=st.lists(st.integers(48, 700), min_size=1, max_size=5),
    count=st.sampled_from([1, 3, 100, 10_000]),
    moves=st.lists(st.integers(-400, 400), max_size=12),
)
def check(heights, count, moves):
    """The rows stand where they would in one long column, and few are built for each move."""
    from kivy.clock import Clock
    from kivy.uix.widget import Widget

    from heedful_demo.feed import Feed

    def build(index):
        row = Widget(height=heights[index % len(heights)])
        row.index = index
        built.append(index)
        return row

    tops = [
        MARGIN + y for y in accumulate((heights[n % len(heights)] for n in range(count)), initial=0)
    ]
    position = furthest = max(tops[-1] + MARGIN - VIEW, 0)
    feed = Feed(build, chat=True)
    feed.size = 360, VIEW
    feed.show(range(count))
    for move in [None, *moves]:
        built = []
        if move is not None:
            feed.scroll(move)
            position = min(max(position + move, 0), furthest)
        Clock.tick_draw()
        seen = {row.index: VIEW - row.top for row in feed.children if row.y < VIEW and row.top > 0}
        in_view = [n for n in range(count) if tops[n + 1] > position and tops[n] < position + VIEW]
        assert seen == {n: tops[n] - position for n in in_view}
        assert len(built) <= 15


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.text("ab \n", min_size=1, max_size=30), st.integers(1, 200))
def check_parts(unit, times):
    from heedful_demo.text import parts

    cut = parts(unit * times)
    assert "".join(cut) == unit * times
    assert all(len(part) < 1000 and part.count("\n") <= 16 for part in cut)
    assert all(part[-1].isspace() for part in cut[:-1]) or unit.isalpha()


check()
check_parts()
