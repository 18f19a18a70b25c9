"""From methods and their calls to vertices and edges."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from scipy import sparse

from pytest_methodgen.callgraph.graph import CallGraph
from pytest_methodgen.project.export import invocation_row
from pytest_methodgen.project.methods import is_unresolved, owner_of


@dataclass(frozen=True)
class CallSite:
    signature: str
    target: str
    """The target is the `key` of the method that is called."""


@dataclass(frozen=True)
class Member:
    """A member is a method or constructor with its calls. `build_graph` makes a vertex of each."""

    key: str
    """The key tells overloads apart. Modules that declare the same class have the same keys for its members."""
    class_fqn: str
    name: str
    parameter_types: Sequence[str]
    return_type: str
    file_path: str | None = None
    calls: Sequence[CallSite] = ()
    """The calls include those inside the member's local and anonymous classes."""
    span: tuple[int, int] | None = None
    signature: str | None = None
    body: str | None = None

    @property
    def vertex_id(self) -> str:
        return (
            f"{self.class_fqn}::{self.name}({','.join(self.parameter_types).replace(', ', ',')}) -> {self.return_type}"
        )


def build_graph(members: Sequence[Member], *, name: str, partial: bool) -> CallGraph:
    ids = _unique_ids(members)
    order = sorted(range(len(members)), key=ids.__getitem__)
    vertices, by_key = [members[at] for at in order], defaultdict(list)
    for at, member in enumerate(vertices):
        by_key[member.key].append(at)
    classes, edges = {member.class_fqn for member in members}, Counter[tuple[int, int]]()
    dropped = dict.fromkeys(("unresolved", "library", "undeclared"), 0)
    for caller, calls in enumerate(_own_calls(vertices)):
        for call, count in calls.items():
            if found := by_key.get(call.target):
                edges[caller, max(found, key=lambda at: _nearness(vertices[caller], vertices[at]))] += count
            elif is_unresolved(call.signature):
                dropped["unresolved"] += count
            else:
                dropped["undeclared" if owner_of(call.signature) in classes else "library"] += count
    places = np.array(list(edges), dtype=np.int64).reshape(-1, 2).T
    matrix = sparse.coo_array((np.array(list(edges.values()), dtype=np.int64), tuple(places)), shape=(len(ids),) * 2)
    meta = [_meta(ids[at], members[at]) for at in order]
    notes = {"project": name, "partial": partial, "dropped_calls": dropped}
    return CallGraph([ids[at] for at in order], meta, matrix.tocsr(), notes)


def _unique_ids(members: Sequence[Member]) -> list[str]:
    """Return each member's vertex id, with a suffix where ids would clash.

    `<T extends A> f(T)` and `<T extends B> f(T)` read alike, and so does a class that two modules declare.
    """
    ids = [member.vertex_id for member in members]
    for suffixes in ([m.key[m.key.find("(") :] for m in members], [m.file_path for m in members]):
        variants = defaultdict(set)
        for name, suffix in zip(ids, suffixes, strict=True):
            variants[name].add(suffix)
        ids = [
            f"{name} @{suffix}" if len(variants[name]) > 1 else name for name, suffix in zip(ids, suffixes, strict=True)
        ]
    return ids


def _own_calls(members: Sequence[Member]) -> list[Counter[CallSite]]:
    """Count each member's own calls. A call in a local or anonymous class's method belongs to that method alone."""
    calls = [Counter(member.calls) for member in members]
    placed = sorted((m.file_path or "", m.span[0], m.span[1], at) for at, m in enumerate(members) if m.span)
    around: list[tuple[str, int, int]] = []
    for path, start, end, at in placed:
        around = [outer for outer in around if outer[0] == path and outer[1] > start]
        if around and end < around[-1][1]:
            calls[around[-1][2]] -= Counter(members[at].calls)
        around.append((path, end, at))
    return calls


def _nearness(caller: Member, callee: Member) -> int:
    """Count the folders that two members' paths share.

    Of several modules' copies of a class, a call goes to the nearest.
    """
    ours, theirs = (PurePosixPath(one.file_path or "").parents for one in (caller, callee))
    return len(set(ours) & set(theirs))


def _meta(vertex_id: str, member: Member) -> dict[str, Any]:
    return {
        "vertex_id": vertex_id,
        "class_fqn": member.class_fqn,
        "method_name": member.name,
        "file_path": member.file_path,
        "parameter_types": list(member.parameter_types),
        "return_type": member.return_type,
        "invocations": [invocation_row(at, call.signature) for at, call in enumerate(member.calls)],
        "signature": member.signature,
        "body": member.body,
    }
