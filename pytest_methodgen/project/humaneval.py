"""Turning the Java problems of HumanEval-X or HumanEvalPack into a Maven project."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_methodgen.config.text import decode_user_text
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.store.files import write_text

_FIELDS = ("task_id", "prompt", "canonical_solution", "test")
_LARGEST_BYTES = 100 << 20
_EXPECTED = f"It must be the Java part of HumanEval-X or HumanEvalPack: JSON Lines with {', '.join(_FIELDS)}."
_PLUGINS = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.5.2"}
_POM = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId>
  <artifactId>humaneval-java</artifactId>
  <version>1.0</version>
  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
  <build>
    <plugins>
{plugins}
    </plugins>
  </build>
</project>
"""
_TEST = """
import org.junit.jupiter.api.Test;

class ProblemTest {
    @Test
    void passesTheBenchmarksChecks() throws Exception {
        Main.main(new String[] {});
    }
}
"""


def write_project(source: Path, folder: Path) -> list[str]:
    """Write the project, and return a pattern over method ids for each problem.

    Nothing is written unless the whole file is usable.
    """
    if folder.exists() and any(folder.iterdir()):
        raise ConfigError(f"{folder} is not empty. Name a new folder for the project.")
    plugins = (
        f"      <plugin><artifactId>maven-{n}-plugin</artifactId><version>{v}</version></plugin>"
        for n, v in _PLUGINS.items()
    )
    files, patterns = {"pom.xml": _POM.format(plugins="\n".join(plugins))}, {}
    for place, problem in _problems(source):
        number = re.fullmatch(r"Java/([0-9]{1,6})", problem["task_id"], re.IGNORECASE)
        target = re.search(r"(\w+)\s*\([^(){}]*\)[^(){};]*\{\s*\Z", lex(problem["prompt"]).code)
        if not number or not target:
            raise ConfigError(f"{place}: {problem['task_id'][:40]} is not a Java problem. {_EXPECTED}")
        package = f"p{int(number[1]):03d}"
        if package in patterns:
            raise ConfigError(f"{place}: {problem['task_id']} is there twice. Remove one.")
        patterns[package] = f"{package}.Solution#{target[1]}(*"
        head, imports = f"package {package};\n", re.findall(r"(?m)^import [^;]+;", problem["prompt"])
        files[f"src/main/java/{package}/Solution.java"] = (
            f"{head}\n{problem['prompt']}{problem['canonical_solution']}\n"
        )
        files[f"src/test/java/{package}/Main.java"] = "\n".join([head, *imports, "", problem["test"], ""])
        files[f"src/test/java/{package}/ProblemTest.java"] = head + _TEST
    if not patterns:
        raise ConfigError(f"{source} holds no problem. {_EXPECTED}")
    for name, text in files.items():
        write_text(folder / name, text)
    return list(patterns.values())


def _problems(source: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for number, line in enumerate(_text(source).split("\n"), 1):
        try:
            rows: Any = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{source}:{number}: this is not a line of JSON. {_EXPECTED}") from error
        for row in rows if isinstance(rows, list) else [rows]:
            if missing := [name for name in _FIELDS if not isinstance(row, dict) or not isinstance(row.get(name), str)]:
                raise ConfigError(f"{source}:{number}: `{missing[0]}` is missing. {_EXPECTED}")
            yield f"{source}:{number}", row


def _text(source: Path) -> str:
    with source.open("rb") as stream:
        start = stream.read(4)
    if start == b"PAR1":
        raise ConfigError(f"{source} is a Parquet file. Save it as JSON Lines, as `Dataset.to_json` does.")
    try:
        with gzip.open(source) if start.startswith(b"\x1f\x8b") else source.open("rb") as stream:
            data = stream.read(_LARGEST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ConfigError(f"{source} is a damaged gzip file ({error}). Download it again.") from error
    if len(data) > _LARGEST_BYTES:
        raise ConfigError(f"{source} holds more than {_LARGEST_BYTES >> 20} MB. {_EXPECTED}")
    return decode_user_text(data, source)
