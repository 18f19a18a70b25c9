"""Just enough of the class file format to tell what a class mentions."""

from collections.abc import Iterator

_UTF8 = 1
_NAME_AND_TYPE = 12
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}


def constants_in(data: bytes) -> set[bytes]:
    """Return every name, descriptor and string of a class. A step that rewrites bytecode nearly always changes them."""
    return {content for _, tag, content in _constant_pool(data) if tag == _UTF8}


def members_used_by(data: bytes) -> set[bytes]:
    """Return the names of the methods that a class calls and of the fields that it uses."""
    pool = list(_constant_pool(data))
    used = {int.from_bytes(content[:2]) for _, tag, content in pool if tag == _NAME_AND_TYPE}
    return {content for slot, _, content in pool if slot in used}


def name_of(data: bytes) -> str | None:
    """Return a class's own name, with slashes, or None if the data is no whole class file."""
    try:
        pool = list(_constant_pool(data))
        end = 10 + sum(1 + 2 * (tag == _UTF8) + len(content) for _, tag, content in pool)
        slots = {slot: content for slot, _, content in pool}
        return slots[int.from_bytes(slots[int.from_bytes(data[end + 2 : end + 4])])].decode(errors="replace")
    except LookupError:
        return None


def _constant_pool(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    at, slot = 10, 1
    while slot < int.from_bytes(data[8:10]):
        tag, at = data[at], at + 1
        size = 2 + int.from_bytes(data[at : at + 2]) if tag == _UTF8 else _SIZES[tag]
        yield slot, tag, data[at + 2 * (tag == _UTF8) : at + size]
        at += size
        slot += 2 if _SIZES.get(tag) == 8 else 1
