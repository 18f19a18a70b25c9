"""Finding the near-duplicates of a body, also with other variable names, comments or code around them."""

import functools
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.retrieval.postings import Positions

_RUN = 4
_DISTINCTIVE_RUNS = 12
"""A body with fewer runs than this is part of too many others, so it is only compared whole."""
_TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\w+(?:\s*\()?|\S)""")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@functools.lru_cache(maxsize=1 << 17)
def _number(token: str) -> int:
    is_variable = token[0].islower() and not token.endswith("(") and token not in KEYWORDS
    return 1 if is_variable else zlib.crc32("".join(token.split()).encode("utf-8", "replace"))


def _runs(body: str) -> NDArray[np.uint64]:
    """Return a hash of each distinct run of tokens in the body, treating all variables as alike."""
    numbers = [_number(token) for token in _TOKEN.findall(body[1:-1]) if token]
    tokens = np.array(numbers + [0] * (_RUN - len(numbers)) if numbers else [], dtype=np.uint64)
    count = max(len(tokens) - _RUN + 1, 0)
    hashes = tokens[:count]
    for offset in range(1, _RUN):
        hashes = hashes * _MULTIPLIER + tokens[offset : offset + count]
    return np.array(list(set(hashes.tolist())), dtype=np.uint64)


class NearDuplicates:
    """This part of the index holds the hashed token runs of all bodies, to find a body's near-duplicates."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = arrays

    @classmethod
    def build(cls, bodies: Iterable[str | None]) -> Self:
        runs = [_runs(body or "") for body in bodies]
        sizes, hashes = np.array(list(map(len, runs)), dtype=np.intp), np.concatenate([_runs(""), *runs])
        order = hashes.argsort()
        documents = np.repeat(np.arange(len(runs), dtype=np.int32), sizes)
        return cls({"hashes": hashes[order], "documents": documents[order], "sizes": sizes})

    def of(self, body: str, threshold: float) -> Positions:
        """Return the positions of the documents that hold at least the share `threshold` of the body's runs."""
        hashes, documents, sizes, runs = *(self.arrays[name] for name in ("hashes", "documents", "sizes")), _runs(body)
        ranges = zip(hashes.searchsorted(runs), hashes.searchsorted(runs, "right"), strict=True)
        holders = np.concatenate([documents[:0], *(documents[start:end] for start, end in ranges)])
        shared = np.bincount(holders, minlength=len(sizes))
        compared = len(runs) if len(runs) >= _DISTINCTIVE_RUNS else len(runs) + sizes - shared
        return np.flatnonzero((shared > 0) & (shared >= threshold * compared))
