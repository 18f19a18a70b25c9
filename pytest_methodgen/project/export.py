"""extracted_methods.json, in the original pipeline's format."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pytest_methodgen.java.source import utf16_length
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Declaration, Extraction, Method, is_unresolved
from pytest_methodgen.store.files import open_whole


def write_methods(path: Path, project: Project, extraction: Extraction, methods: Sequence[Method]) -> None:
    """Write `methods` to `path`. The format repeats the file for each method, so they are written one at a time."""
    head = {
        "projectName": project.source.name,
        "meta": {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "durationMs": round(extraction.seconds * 1000),
            "totalFiles": len(extraction.imports),
            "totalMethods": len(extraction.methods),
            "extractedMethods": len(methods),
            "unresolvedInvocations": sum(is_unresolved(call) for method in methods for call in method.calls),
        },
        "classpath": [str(library) for library in project.model.libraries],
        "declarations": [
            {"filePath": one.file_path, "classFqn": one.class_fqn, "signature": one.signature, **_declared(one)}
            for one in extraction.declarations
        ],
    }
    members = defaultdict(list)
    for method in extraction.methods:
        members[method.file_path, method.binary_class].append(method)
    with open_whole(path) as stream:
        stream.write(json.dumps(head, ensure_ascii=False).removesuffix("}") + ', "methods": [')
        for at, method in enumerate(methods):
            text, place = source_of(project, method).text, (method.file_path, method.binary_class)
            row = {
                "filePath": method.file_path,
                "fileContent": text,
                "classFqn": method.class_fqn,
                "methodSignature": method.signature,
                "methodBody": text[method.body_start : method.body_end],
                "bodyStartOffset": utf16_length(text[: method.body_start]),
                "bodyEndOffset": utf16_length(text[: method.body_end]),
                "statementCount": method.statement_count,
                "category": method.category,
                "imports": extraction.imports[method.file_path],
                "classFields": [{"name": name, "typeFqn": kind} for name, kind in extraction.class_at[place].fields],
                "supertypes": [name for name in extraction.class_at[place].supertypes if name != "java.lang.Object"],
                "thrownExceptions": method.thrown_exceptions,
                **_outline(method),
                "siblingMethods": [
                    {"signature": other.signature, "returnType": None, **_outline(other)}
                    for other in members[place]
                    if other.method_id != method.method_id
                ],
            }
            stream.write(("," if at else "") + "\n" + json.dumps(row, ensure_ascii=False))
        stream.write("\n]}\n")


def invocation_row(at: int, call: str) -> dict[str, Any]:
    return {"signature": call, "resolutionMode": "UNRESOLVED" if is_unresolved(call) else "EXACT", "orderIndex": at}


def _declared(method: Declaration) -> dict[str, Any]:
    returns = {"returnType": method.return_type} if method.return_type else {}
    return {
        "methodId": method.method_id,
        "methodName": method.name,
        "parameterTypes": method.parameter_types,
        **returns,
    }


def _outline(method: Method) -> dict[str, Any]:
    calls = enumerate(zip(method.calls, method.callees, strict=True))
    invocations = [invocation_row(at, call) | {"calleeId": callee} for at, (call, callee) in calls]
    return {**_declared(method), "usedTypes": method.used_types, "invocations": invocations}
