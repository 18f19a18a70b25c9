"""Lays out EqBench's Java pairs as a Maven project, and compares the two versions of each.

    python benchmarks/eqbench.py FOLDER EQBENCH

EQBENCH is a checkout of https://github.com/shrBadihi/EqBench. It needs JDK 17.

The task is a pair's entry method. The new versions of its helpers stand beside the old ones under other names, so that
one body is all that differs. Its only test makes one seeded call on which the two versions agree.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tree_sitter
from behaviour import Bench, Row

from pytest_methodgen.java.trees import JAVA

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.java import pom, write_files

Members = dict[tuple[str, str, int], tree_sitter.Node]
"""The keys are a class, a name and a number of parameters. A field has -1."""


@dataclass(frozen=True)
class Pair:
    name: str
    package: str
    entry: tuple[str, str, int]
    old: str
    body: str
    new: str


def text_of(node: tree_sitter.Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def members_of(source: str) -> Members:
    found = {}
    for kind in tree_sitter.Parser(JAVA).parse(source.encode()).root_node.children:
        for node in body.named_children if (body := kind.child_by_field_name("body")) else ():
            named = node.child_by_field_name("declarator") or node
            name = "<init>" if node.type.startswith("constructor") else text_of(named.child_by_field_name("name"))
            count = len(listed.named_children) if (listed := node.child_by_field_name("parameters")) else -1
            found |= {(text_of(kind.child_by_field_name("name")), name, count): node} if name else {}
    return found


def pair_in(folder: Path, top: Path) -> Pair | None:
    name = folder.relative_to(top).as_posix()
    package = "p." + name.replace("/", "_")
    old, new = (
        f"package {package};\n"
        + re.sub(r"//.*|/\*(?s:.*?)\*/|package .*;", "", (folder / file).read_text("latin-1")).replace("newV", "oldV")
        for file in ("oldV.java", "newV.java")
    )
    ours, theirs = members_of(old), members_of(new)
    changed = [key for key in theirs if text_of(theirs[key]).split() != text_of(ours.get(key)).split()]
    described = "".join(path.read_text("latin-1") for path in folder.glob("J-Desc.json"))
    named = re.findall(r'"program name": *"\w+\.(\w+)"', described)
    entries = [key for key in ours if key[1] in named] + [key for key in changed if key in ours and key[2] >= 0]
    if not entries or (entry := entries[0]) not in theirs:
        return None
    helpers = [key for key in theirs if key[0] == entry[0] and key != entry and key[1] != "<init>"]
    methods = {key[1] for key in helpers if key[2] >= 0 and set(changed) != {entry}} - {entry[1]}

    def renamed(node: tree_sitter.Node | None) -> str:
        return re.sub(r"(?<![.\w])\w+(?=\s*\()", lambda m: m[0] + "New" * (m[0] in methods), text_of(node))

    added = "".join(f"\n{renamed(theirs[key])}" for key in helpers if key[1] in methods or key not in ours)
    body, truth = renamed(theirs[entry].child_by_field_name("body")), text_of(ours[entry].child_by_field_name("body"))
    header = text_of(ours[entry]).removesuffix(truth).replace("private ", "")
    versions = [old.replace(text_of(ours[entry]), f"{header}{own}{added}") for own in (truth, body)]
    return Pair(name, package, entry, versions[0], body[1:-1], versions[1])


def compiling(pairs: list[Pair], scratch: Path) -> list[Pair]:
    """Compile both versions of the pairs into `scratch`, without those that javac refuses."""
    for side in ("old", "new"):
        files = {f"{side}/{pair.package}/oldV.java": getattr(pair, side) for pair in pairs}
        command = ["javac", "-nowarn", "-Xmaxerrs", "9999", "-d", f"{side}-classes", *files]
        done = subprocess.run(command, cwd=write_files(scratch, files), capture_output=True, text=True, check=False)
        if refused := set(re.findall(r"/(p\.\w+)/oldV.java:\d+: error", done.stderr)):
            return compiling([pair for pair in pairs if pair.package not in refused], scratch)
    return pairs


def seeded(pairs: list[Pair]) -> Iterator[tuple[Pair, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        usable = compiling(pairs, Path(scratch))
        lines = "".join(f"{pair.package}.{' '.join(map(str, pair.entry))}\n" for pair in usable)
        command = ["java", str(Path(__file__).with_name("SeedCalls.java")), "old-classes/", "new-classes/"]
        calls = subprocess.run(command, cwd=scratch, input=lines, capture_output=True, text=True, check=True).stdout
    yield from zip(usable, calls.splitlines(), strict=True)


def lay_out(root: Path, top: Path) -> None:
    folders = sorted(path.parent for path in top.rglob("oldV.java"))
    files, rows = {"pom.xml": pom("eqbench")}, {}
    for pair, call in seeded(list(filter(None, (pair_in(folder, top) for folder in folders)))):
        rows[pair.name] = {"owner": f"{pair.package}.{pair.entry[0]}", "entry": pair.entry[1:], "body": pair.body}
        rows[pair.name]["call"] = call
        test = f"package {pair.package}; class CallTest {{ @org.junit.jupiter.api.Test void call() {{ {call}; }} }}"
        files[f"src/main/java/{pair.package.replace('.', '/')}/oldV.java"] = pair.old
        files |= {f"src/test/java/{pair.package.replace('.', '/')}/CallTest.java": test} if call else {}
    missing = {name: None for folder in folders if (name := folder.relative_to(top).as_posix()) not in rows}
    write_files(root, files)
    root.with_suffix(".json").write_text(json.dumps(rows | missing))


def main(folder: Path, top: Path) -> None:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    if not (root := folder / "projects/eqbench").with_suffix(".json").exists():
        lay_out(root, top)
    pairs = json.loads(root.with_suffix(".json").read_text())
    bench, rows = Bench("eqbench", {"path": str(root)}, folder), list[Row]()
    ids = {(one.binary_class, one.name, len(one.parameter_types)): name for name, one in bench.methods.items()}
    for name, pair in pairs.items():
        if pair and pair["call"]:
            kind = "Neq" if name.endswith("Neq") else "Eq"
            rows.append(
                {"kind": kind, "pair": name, "method_id": ids[pair["owner"], *pair["entry"]], "body": pair["body"]}
            )
    print("Cannot be made one method that compiles:", [name for name, pair in pairs.items() if not pair])
    print("No seeded call agrees:", [name for name, pair in pairs.items() if pair and not pair["call"]])
    done = bench.compare(rows, must_pass=False)
    for kind in ("Neq", "Eq"):
        print(kind, dict(Counter(row["behaviour"] for row in done if row["kind"] == kind)))
    for row in (row for row in done if (row["kind"], row["behaviour"]) == ("Eq", "diverges")):
        print(f"Labelled equivalent, and diverges: {row['pair']}\n{row['witness']}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2], "benchmarks").resolve())
