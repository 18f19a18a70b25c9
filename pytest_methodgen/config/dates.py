"""Dates as people write them. Each becomes YYYY-MM-DD, or YYYY-MM for a whole month, which sort as text."""

import datetime
import re
from contextlib import suppress

_DAYS = ("%Y %m %d", "%Y%m%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MONTHS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y")
_YEAR_LAST = ("%d %m %Y", "%m %d %Y")


def read_date(text: str) -> str:
    """Return a date in its plain form. Raise ValueError, with a message for the user, unless it has one reading."""
    words = (
        " ".join(re.findall(r"\d+|[A-Za-z]{3,}", re.sub(r"[T ]\d\d?:.*", "", text))).title().replace("Sept ", "Sep ")
    )
    readings = set()
    for form in (*_DAYS, *_MONTHS, *_YEAR_LAST):
        with suppress(ValueError):
            day = datetime.datetime.strptime(words, form).date().isoformat()
            if form != "%Y%m%d" or len(words) == len("YYYYMMDD"):
                readings.add(day[:7] if form in _MONTHS else day)
    if len(readings) != 1:
        problem = f"could be {' or '.join(sorted(readings))}" if readings else "is not a date"
        raise ValueError(f"{text!r} {problem}. Write a day as 2025-01-31, or a month as 2025-01.")
    return readings.pop()


def is_after(day: str, limit: str) -> bool:
    """Tell whether a day comes after all of a day or a month."""
    return day[: len(limit)] > limit
