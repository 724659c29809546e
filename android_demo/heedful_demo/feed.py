"""A scrolling list whose cost does not depend on its length.

Kivy's RecycleView measures and walks every row when rows differ in height. This list knows only
its first visible row, and how far that is scrolled out of sight.
"""

from collections.abc import Callable, Sequence
from typing import Any

from kivy.clock import Clock
from kivy.effects.kinetic import KineticEffect
from kivy.metrics import dp
from kivy.uix.stencilview import StencilView
from kivy.uix.widget import Widget

from heedful_demo.boxes import settle


class Feed(StencilView):
    """`build` makes an item's widget when it comes into view. A `chat` follows its newest item."""

    def __init__(self, build: Callable[[Any], Widget], chat: bool = False) -> None:
        super().__init__()
        self._build, self._chat = build, chat
        self._items: Sequence[Any] = ()
        self._rows: dict[int, tuple[Any, Widget]] = {}
        self._first, self._hidden, self._following = 0, 0.0, chat
        self._margin, self._gap = dp(12), dp(0 if chat else 10)
        self._fling, self._flung = KineticEffect(min_velocity=dp(20)), 0.0
        self._fling.bind(value=self._glide)
        self._place_soon = Clock.create_trigger(self._place, -1)
        self.bind(pos=self._place_soon, size=self._place_soon)

    def show(self, items: Sequence[Any]) -> None:
        self._items = items
        self._place_soon()

    def go_to(self, index: int) -> None:
        self._first, self._hidden, self._following = index, 0, False
        self._place_soon()

    def scroll(self, distance: float) -> None:
        """Positive is towards the end."""
        self._hidden, self._following = self._hidden + distance, False
        self._place_soon()

    def on_touch_down(self, touch: Any) -> bool:
        if not self.collide_point(*touch.pos):
            return False
        if touch.is_mouse_scrolling:
            self.scroll(dp({"scrollup": 60, "scrolldown": -60}.get(touch.button, 0)))
            return True
        touch.grab(self)
        self._fling.start(touch.y)
        super().on_touch_down(touch)
        return True

    def on_touch_move(self, touch: Any) -> None:
        if touch.grab_current is self and (
            touch.ud.get("dragged") or abs(touch.y - touch.oy) > dp(8)
        ):
            touch.ud["dragged"] = True
            self._fling.update(touch.y)

    def on_touch_up(self, touch: Any) -> None:
        if touch.grab_current is self:
            touch.ungrab(self)
            if touch.ud.get("dragged"):
                self._fling.stop(touch.y)

    def _glide(self, _: Any, value: float) -> None:
        self.scroll(value - self._flung)
        self._flung = value

    def _place(self, *_: Any) -> None:
        count, room = len(self._items), self.height - 2 * self._margin + self._gap
        first, hidden = min(self._first, count), self._hidden
        while not self._following and first < count and hidden > self._step(first):
            first, hidden = first + 1, hidden - self._step(first)
        if not self._following:
            first, hidden = self._back_up(first, hidden)
            end, bottom = first, -hidden
            while end < count and bottom <= room + 1:
                end, bottom = end + 1, bottom + self._step(end)
        at_end = self._following or bottom <= room + 1
        if at_end:
            first, hidden = self._back_up(count, -room)
        self._first, self._hidden, self._following = first, hidden, at_end and self._chat
        self._draw()

    def _back_up(self, first: int, hidden: float) -> tuple[int, float]:
        """Fill a gap at the top with earlier rows, or close it if there are none."""
        while hidden < self._margin and first > 0:
            first, hidden = first - 1, hidden + self._step(first - 1)
        return first, max(hidden, 0)

    def _draw(self) -> None:
        index, top = self._first, self.top - self._margin + self._hidden
        while index < len(self._items) and top > self.y:
            step = self._step(index)
            row = self._rows[index][1]
            row.pos = self.x + self._margin, round(top - row.height)
            index, top = index + 1, top - step
        for gone in self._rows.keys() - range(self._first, index):
            self.remove_widget(self._rows.pop(gone)[1])

    def _step(self, index: int) -> float:
        """The height of a row and the gap under it. The row is built if it is new or changed."""
        item, width = self._items[index], self.width - 2 * self._margin
        if index in self._rows and self._rows[index][0] != item:
            self.remove_widget(self._rows.pop(index)[1])
        if index not in self._rows:
            self._rows[index] = item, item if isinstance(item, Widget) else self._build(item)
        row = self._rows[index][1]
        if row.parent is None:
            self.add_widget(row)
        if row.width != width:
            row.width = width
            settle(row)
        return row.height + self._gap
