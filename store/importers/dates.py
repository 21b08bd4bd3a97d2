"""Dates as logs and spreadsheets write them."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil import parser

_NUMBER = re.compile(r"\d+(\.\d+)?")
_COMPACT = re.compile(r"\d{8}")  # 20260304
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNLIKE_DEFAULTS = datetime(2001, 1, 1), datetime(2002, 3, 3)
_EITHER_ORDER = re.compile(r"(?<![\d/:-])(\d{1,2})([/-])(\d{1,2})\2\d{2}")  # 04/03/2026, 4-3-26


class DateColumn:
    """Reads a column of dates in one order, which any date such as 15/03/2026 settles for all."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self.unread = 0
        self.first_unread = ""  # with its place
        parts = [match for cell in cells if (match := _EITHER_ORDER.search(str(cell)[:64]))]
        day_first = any(12 < int(match[1]) <= 31 and int(match[3]) <= 12 for match in parts)
        month_first = any(12 < int(match[3]) <= 31 and int(match[1]) <= 12 for match in parts)
        self.day_first = day_first if day_first != month_first else None

    def read(self, cell: Any, place: str) -> tuple[str, tuple[str, ...]]:
        """The date. Where there is none to be sure of, the dates that the cell could mean."""
        stated = "" if cell is None else str(cell).strip()
        if not stated:
            return "", ()
        if created := moment(stated, self.day_first):
            return created, ()
        self.unread += 1
        self.first_unread = self.first_unread or f"{place}: '{stated[:40]}'"
        return "", tuple(sorted(filter(None, (moment(stated, order) for order in (True, False)))))


def needs_order(cell: Any) -> bool:
    """Whether the cell holds a date in a form that some countries write day first, and some month first."""
    return bool(_EITHER_ORDER.search(str(cell)[:64]))


def moment(value: Any, day_first: bool | None = None) -> str:
    """The date as the project writes it. Empty where it is none, or could be two, as 03/04/2026 could."""
    if not value:
        return ""
    text = str(value).strip()[:64]
    try:
        when = (
            _counted(float(text))
            if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text)
            else _written(text, day_first)
        )
        when = when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError, OSError):
        return ""
    return when.isoformat(timespec="seconds")


def _counted(number: float) -> datetime:
    """Since 2009, a spreadsheet's days and Unix's seconds and milliseconds have had ranges far apart."""
    if 40_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(days=number)
    if number < 10**9:
        raise ValueError("too small for a date")
    return datetime.fromtimestamp(number / 1000 if number > 10**12 else number, UTC)


def _written(text: str, day_first: bool | None) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        year_first, dotted = bool(re.match(r"\d{4}", text)), bool(re.match(r"\d+\.\d+\.", text))
    # Two parses that differ in every guess agree only where the text leaves nothing to guess.
    if year_first or dotted:
        day_first = not year_first
    orders = (False, True) if day_first is None else (day_first, day_first)
    with warnings.catch_warnings(action="ignore"):  # about unknown time zones
        found: set[datetime] = {
            parser.parse(text, default=default, dayfirst=order)
            for default, order in zip(_UNLIKE_DEFAULTS, orders, strict=True)
        }
    if len(found) > 1:
        raise ValueError("ambiguous")
    return found.pop()
