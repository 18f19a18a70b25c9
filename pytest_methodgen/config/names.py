"""Matching what a user typed against the valid names."""

import difflib
from collections.abc import Collection


def nearest(typed: str, valid: Collection[str], cutoff: float = 0.6) -> str:
    """Suggest the nearest name where there are too many to list, or return the empty string if none is close."""
    return "".join(f"Did you mean {name!r}? " for name in difflib.get_close_matches(typed[:200], valid, 1, cutoff))


def suggestion(typed: str, valid: Collection[str]) -> str:
    folded = typed.casefold()[:100]
    extended = [name for name in valid if len(folded) > 2 and name.startswith(folded)]
    by_folded = {name.casefold(): name for name in extended or valid}
    closest = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0 if extended else 0.5)
    choices = f"Valid here: {', '.join(valid)}."
    return f"Did you mean {by_folded[closest[0]]!r}? {choices}" if closest else choices
