"""A call graph in figures, for checking it by eye."""

import random
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.callgraph.graph import CallGraph

_TOP = 10
_SAMPLES = 5
_BAR = 40


def summary_lines(graph: CallGraph) -> Iterator[str]:
    size, matrix = len(graph.vertex_ids), graph.adjacency
    loops, density = np.count_nonzero(matrix.diagonal()), matrix.nnz / max(size, 1) ** 2
    yield f"{size} vertices, {matrix.nnz} edges, {matrix.sum()} calls, {loops} self-loops, density {density:.4f}"
    if dropped := graph.notes.get("dropped_calls"):
        yield "Calls dropped: " + ", ".join(f"{count} {kind}" for kind, count in dropped.items())
    if graph.notes.get("partial"):
        yield (
            "warning: the extraction was filtered, so this graph is partial. Build it from the project's folder, or "
            "extract with --all-methods --min-statements 0."
        )


def detail_lines(graph: CallGraph, seed: int) -> Iterator[str]:
    ids, matrix = graph.vertex_ids, graph.adjacency
    outgoing, incoming = np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=len(ids))
    for title, degrees in (("out-degree", outgoing), ("in-degree", incoming), ("total degree", outgoing + incoming)):
        yield f"\nHighest {title}"
        yield from (f"{degrees[at]:6}  {ids[at]}" for at in np.argsort(-degrees, kind="stable")[:_TOP] if degrees[at])
    for title, values in (
        ("Edges by weight", matrix.data),
        ("Vertices by out-degree", outgoing),
        ("Vertices by in-degree", incoming),
    ):
        yield f"\n{title}"
        yield from _histogram(values)
    for title, chosen in (("Self-loops", matrix.diagonal()), ("Isolated vertices", outgoing + incoming == 0)):
        places = np.flatnonzero(chosen)
        yield f"\n{title}: {len(places)}" + (f", the first {_TOP}" if len(places) > _TOP else "")
        yield from (f"        {ids[at]}" for at in places[:_TOP])
    callers = np.flatnonzero(outgoing).tolist()
    yield f"\nSamples, with seed {seed}"
    for at in random.Random(seed).sample(callers, min(_SAMPLES, len(callers))):
        edges = slice(matrix.indptr[at], matrix.indptr[at + 1])
        yield f"  {ids[at]}"
        yield from (
            f"{n:6} x {ids[callee]}" for callee, n in zip(matrix.indices[edges], matrix.data[edges], strict=True)
        )


def _histogram(values: NDArray[np.int64]) -> Iterator[str]:
    """Yield the lines of a histogram whose bins double in width."""
    bins = Counter(int(value).bit_length() for value in values)
    for bits, count in sorted(bins.items()):
        label = str(bits) if bits < 2 else f"{1 << (bits - 1)}-{(1 << bits) - 1}"
        yield f"{label:>9} {count:6} {'#' * -(-count * _BAR // max(bins.values()))}"
