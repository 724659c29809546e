"""Putting messages in order by their times, however a spreadsheet has spelled them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from heedful.chats.record import normalised
from heedful.errors import InputError

# Seconds since 1970, which a spreadsheet may round to 1.71045E+12, or its own count of days.
_SERIAL = re.compile(r"\d{5,20}(?:[.,]\d{1,20})?|\d(?:[.,]\d+)?[Ee]\+\d\d")
_YEAR_LAST = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d(?:\d\d)?(?!\d)")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:[.,]\d+)?\s?(?:([ap])\.?m\b)?")
_OFFSET = re.compile(r"\s*(?:gmt|utc)?([+-])(\d\d?):?(\d\d)?\b")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile("|".join(_MONTHS))
_NUMBER = re.compile(r"\d+")
_LONGEST = 60  # characters


def day_orders(times: Iterable[str]) -> tuple[bool, ...]:
    """Whether the day comes first in a file's dates. Both, unless one such as 14/03 settles it."""
    orders: tuple[bool, ...] = (False,)
    for date in filter(None, map(_YEAR_LAST.match, times)):
        if max(int(date[1]), int(date[2])) > 12:
            return (int(date[1]) > 12,)
        orders = (False, True)
    return orders


def oldest_first(times: Sequence[str], day_first: Sequence[bool]) -> Sequence[int]:
    """The places of `times` in order. Where one cannot be read, the file's own order holds."""
    forwards = range(len(times))
    try:
        orders = [_order([_moment(time, first) for time in times]) for first in day_first]
    except (ValueError, OverflowError):
        return forwards
    plain = [order for order in orders if isinstance(order, range)] or orders
    if plain[0] != plain[-1]:
        raise InputError(
            f"dates such as {times[0]!r} could have the day or the month first, "
            "which changes the messages' order: write them as 2024-03-14"
        )
    return plain[0]


def _order(moments: list[float]) -> Sequence[int]:
    """A range if they run forwards or, as databases often list them, backwards."""
    forwards, ordered = range(len(moments)), sorted(moments)
    if moments == ordered:
        return forwards
    if moments == ordered[::-1]:
        return forwards[::-1]
    return sorted(forwards, key=moments.__getitem__)


def _moment(time: str, day_first: bool) -> float:
    if len(time) > _LONGEST:
        raise ValueError("not a time")
    if _SERIAL.fullmatch(time):
        return float(time.replace(",", "."))
    with suppress(ValueError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    time, seconds = normalised(time), 0
    if not time.isascii():
        raise ValueError("it may say pm in another script")
    if clock := _CLOCK.search(time):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
        seconds = 3600 * hour + 60 * int(clock[2]) + int(clock[3] or 0)
        if offset := _OFFSET.match(time, clock.end()):
            seconds -= int(offset[1] + "60") * (60 * int(offset[2]) + int(offset[3] or 0))
        time = time[: clock.start()]
    return _date(time, day_first).timestamp() + seconds


def _date(date: str, day_first: bool) -> datetime:
    numbers = list(map(int, _NUMBER.findall(date)))
    if name := _MONTH.search(date):
        month, (day, year) = _MONTHS.index(name[0]) + 1, numbers
        day, year = (year, day) if day > 31 else (day, year)
    elif _YEAR_LAST.match(date):
        first, second, year = numbers
        day, month = (first, second) if day_first else (second, first)
    else:
        year, month, day = numbers
    return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC)
