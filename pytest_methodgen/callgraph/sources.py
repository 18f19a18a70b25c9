"""Where a call graph's methods come from: a built project, or an extracted_methods.json."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_methodgen.callgraph.building import CallSite, Member, build_graph
from pytest_methodgen.callgraph.graph import CallGraph
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.names import package_and_class, simple_name
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import with_bodies
from pytest_methodgen.project.methods import Declaration, Extraction, is_unresolved

_SIGNATURE = re.compile(r"(.+?)::(.+?)\((.*)\) -> (.+)")


def graph_of_project(project: Project, extraction: Extraction) -> CallGraph:
    def declared(one: Declaration) -> Member:
        key, returns = one.method_id.partition("@")[0], one.return_type or one.class_fqn
        return Member(
            key, one.class_fqn, one.name, one.parameter_types, returns, one.file_path, signature=one.signature
        )

    members = [
        replace(
            declared(one),
            calls=list(map(CallSite, one.calls, one.callees)),
            span=(one.body_start, one.body_end),
            body=body,
        )
        for one, body in with_bodies(project, extraction)
    ]
    members += map(declared, extraction.declarations)
    return build_graph(members, name=project.source.name, partial=False)


def graph_of_file(path: Path) -> CallGraph:
    try:
        extracted = json.loads(read_user_text(path))
        own = [_member(row, row) for row in (*extracted["methods"], *extracted.get("declarations", ()))]
        members = {(one.key, one.file_path): one for one in reversed(own)}
        listed = len(members)
        for row in extracted["methods"]:
            for sibling in row.get("siblingMethods") or ():
                if sibling.get("methodName"):  # the oldest files give a sibling no name
                    one = _member(sibling, row)
                    members.setdefault((one.key, one.file_path), one)
        meta = extracted.get("meta") or {}
        is_partial = len(members) > listed or (meta.get("extractedMethods") or 0) < (meta.get("totalMethods") or 0)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ConfigError(f"{path} is not an extracted_methods.json. Name one, or a project's folder.") from error
    if not members:
        raise ConfigError(f"{path} lists no method. Extract with --all-methods --min-statements 0.")
    found = list(members.values())
    found += [] if "declarations" in extracted else list(_only_called(found))
    return build_graph(found, name=str(extracted.get("projectName") or path.stem), partial=is_partial)


def _member(row: dict[str, Any], holder: dict[str, Any]) -> Member:
    """Make a member from a row of extracted_methods.json. `holder` is the row that names the class and the file."""
    owner, name, types = holder["classFqn"], row["methodName"], list(row.get("parameterTypes") or ())
    signature = row.get("methodSignature") or row.get("signature") or ""
    if name == simple_name(owner) and not row.get("returnType"):
        name = "<init>"
    if "..." in signature and types and not types[-1].endswith("[]"):
        types[-1] = types[-1].removesuffix("...") + "[]"
    calls = (
        CallSite(call["signature"], call.get("calleeId") or _key(call["signature"]))
        for call in sorted(row.get("invocations") or (), key=lambda call: call.get("orderIndex", 0))
    )
    returns = owner if name == "<init>" else row.get("returnType") or "void"
    return Member(
        key=row["methodId"].partition("@")[0] if "methodId" in row else _key(f"{owner}::{name}({','.join(types)})"),
        class_fqn=owner,
        name=name,
        parameter_types=types,
        return_type=returns,
        file_path=holder["filePath"].replace("\\", "/"),
        calls=list(calls),
        span=(row["bodyStartOffset"], row["bodyEndOffset"]) if "methodId" in row and "bodyStartOffset" in row else None,
        signature=signature,
        body=row.get("methodBody"),
    )


def _key(signature: str) -> str:
    """Return a key that matches a call with its declaration.

    It drops type arguments, since the original pipeline does not always write the same ones in both.
    """
    head, count = signature.partition(" -> ")[0].replace("<init>", "new").replace("...", "[]").replace(" ", ""), 1
    while count:
        head, count = re.subn(r"<[^<>]*>", "", head)
    return signature if is_unresolved(signature) else head


def _only_called(members: list[Member]) -> Iterator[Member]:
    """Yield the methods of the project's packages that appear only in calls.

    The original pipeline lists no method without a body.
    """
    keys, packages = {one.key for one in members}, {package_and_class(one.class_fqn)[0] for one in members}
    for call in (call for one in members for call in one.calls):
        parts = _SIGNATURE.fullmatch(call.signature)
        if parts and call.target not in keys and package_and_class(parts[1])[0] in packages:
            keys.add(call.target)
            yield Member(call.target, parts[1], parts[2], _parameters(parts[3]), parts[4])


def _parameters(text: str) -> list[str]:
    types = [""]
    for part in text.split(","):
        if types[-1].count("<") > types[-1].count(">"):
            types[-1] += f",{part.strip()}"
        else:
            types.append(part.strip())
    return list(filter(None, types))
