"""Just enough of the class file format to tell whether two classes came from the same code."""

_UTF8 = 1
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}


def constants_in(data: bytes) -> set[bytes]:
    """Every name, descriptor and string of a class. A step that rewrites bytecode all but always changes them."""
    names, at, slots = set(), 10, int.from_bytes(data[8:10]) - 1
    while slots > 0:
        tag, at = data[at], at + 1
        size = 2 + int.from_bytes(data[at : at + 2]) if tag == _UTF8 else _SIZES[tag]
        if tag == _UTF8:
            names.add(data[at + 2 : at + size])
        at += size
        slots -= 2 if _SIZES.get(tag) == 8 else 1
    return names
