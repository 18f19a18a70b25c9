import json
import shutil

import pytest

from pytest_methodgen.project.export import write_methods
from pytest_methodgen.project.extraction import extract, source_of
from tests.support.java import JUPITER, open_project, parent_pom, pom, write_files
from tests.support.lab import PROJECTS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return open_project(shutil.copytree(PROJECTS / "syntax", tmp_path_factory.mktemp("x") / "build/my project"))


@pytest.fixture(scope="module")
def methods(project):
    return {method.method_id.removeprefix("example.test.Shapes"): method for method in extract(project).methods}


def test_every_body_has_an_id_of_its_own(methods):
    assert list(methods) == [
        ".Shape#label()",
        ".Circle#<init>(int)",
        "$Unit$1#scale(int)",
        ".Unit#<init>(int)",
        ".Unit#scale(int)",
        ".Inner#<init>(int)",
        "#<init>()",
        "#<init>(int)",
        "#getBase()",
        "#setBase(int)",
        "#issue()",
        "#sum(int)",
        "#sum(int[])",
        "#largest(java.util.List)",
        "#describe(example.test.Shapes.Shape,example.test.Shapes.Unit)",
        "#local(int)",
        "$1Doubler#<init>(int)",
        "$1#getAsInt()",
        "#references(java.util.List)",
    ]


def test_categories_come_from_the_code_and_not_from_path_words(methods):
    special = {name: method.category for name, method in methods.items() if method.category != "NORMAL"}
    assert special == {
        "#getBase()": "GETTER",
        "#setBase(int)": "SETTER",
        "#sum(int)": "DELEGATOR",
        "$1#getAsInt()": "GETTER",
    }


def test_calls_are_in_the_order_of_their_names(methods):
    assert methods["#largest(java.util.List)"].calls == (
        "java.util.ArrayList::<init>(java.util.Collection<? extends E>) -> java.util.ArrayList",
        "java.util.List::copyOf(java.util.Collection<? extends E>) -> java.util.List<E>",
        "java.util.List::sort(java.util.Comparator<? super E>) -> void",
        "java.util.Comparator::naturalOrder() -> java.util.Comparator<T>",
        "java.util.Comparator::reversed() -> java.util.Comparator<T>",
        "java.util.List::get(int) -> E",
    )


@pytest.mark.parametrize(
    ("method", "callees"),
    [
        (
            "#references(java.util.List)",
            "int[]::<init> Collection::stream Stream::map String::strip Stream::mapToInt String::length "
            "IntStream::sum IntFunction::apply",
        ),
        ("#local(int)", "IntSupplier::<init> Shapes$1Doubler::<init> IntSupplier::getAsInt"),
        ("#<init>()", "Shapes::<init> Integer::parseInt"),
        ("#<init>(int)", ""),
        ("#sum(int[])", "Object::clone"),
    ],
)
def test_references_and_constructors_count_but_the_compilers_own_calls_do_not(methods, method, callees):
    assert [call.split("(")[0].rpartition(".")[2] for call in methods[method].calls] == callees.split()


def test_nested_statements_count(methods):
    assert methods["#sum(int[])"].statement_count == 6
    assert methods["#<init>(int)"].statement_count == 1


def test_signatures_are_as_written(methods):
    assert methods["#sum(int[])"].signature == "static int sum(int... values)"
    assert methods["#largest(java.util.List)"].signature == "static T largest(List<? extends T> items)"
    assert methods[".Inner#<init>(int)"].signature == "Inner(int extra)"
    assert methods[".Shape#label()"].is_public


def test_masks_are_exact_below_and_around_emoji(project, methods):
    method = methods["#largest(java.util.List)"]
    source = source_of(project, method)
    task = method.task(source)

    assert task.before[task.declaration_start :].startswith("/** The largest.")
    assert task.before.endswith("items) ")
    assert method.body(source).strip().endswith("return sorted.get(0);")
    assert task.after.startswith("\n\n    static String describe")


def test_class_headers_run_through_their_own_brace(project, methods):
    text = source_of(project, methods["$1#getAsInt()"]).text
    headers = {name: [text[start:end] for start, end in method.class_headers] for name, method in methods.items()}

    assert headers["$1#getAsInt()"] == [
        '@SuppressWarnings({"unused", "all"})\npublic class Shapes {',
        "new IntSupplier() {",
    ]
    assert headers[".Circle#<init>(int)"][1] == "public record Circle(int size) implements Shape {"
    assert headers["$Unit$1#scale(int)"][2].endswith("(10) {")


def test_exported_offsets_are_utf16(project, methods, tmp_path):
    write_methods(tmp_path / "out.json", project, extract(project), list(methods.values()))

    for row in json.loads((tmp_path / "out.json").read_bytes())["methods"]:
        units = row["fileContent"].encode("utf-16-le")[2 * row["bodyStartOffset"] : 2 * row["bodyEndOffset"]]
        assert units.decode("utf-16-le") == row["methodBody"]


def test_modules_share_ids_and_one_that_does_not_build_is_named(tmp_path):
    twin = "package p; public class Twin { int one() { return Math.abs(1); } }"
    lombok = "org.projectlombok:lombok:1.18.42:provided"
    files = {
        "pom.xml": parent_pom("a", "broken", "b"),
        "a/pom.xml": pom("a"),
        "a/src/main/java/p/Twin.java": twin,
        "a/src/main/java/module-info.java": "module a { exports p; }",
        "broken/pom.xml": pom("broken"),
        "broken/src/main/java/q/Broken.java": "package q; class Broken { Missing missing; }",
        "b/pom.xml": pom("b", dependencies=(JUPITER, lombok), compiler="<proc>full</proc>"),
        "b/src/main/java/p/Twin.java": twin,
        "b/src/main/java/p/Box.java": "package p; @lombok.Data class Box { int size; "
        "int twice() { return 2 * getSize(); } }",
    }
    said = []

    found = extract(open_project(write_files(tmp_path / "modules", files), said))

    calls = {method.method_id: method.calls for method in found.methods}
    assert calls.keys() == {"p.Twin#one()@a", "p.Twin#one()@b", "p.Box#twice()"}
    assert calls["p.Box#twice()"] == ("p.Box::getSize() -> int",)
    assert sum("do not build" in line and ": broken (log" in line for line in said) == 1


def test_a_long_expression_does_not_overflow_the_stack_of_our_maven(tmp_path):
    source = f"class Long1 {{ static String of(String s) {{ return {' + '.join(['s'] * 2000)}; }} }}"
    project = open_project(write_files(tmp_path / "long", {"pom.xml": pom(), "src/main/java/Long1.java": source}))

    assert [method.name for method in extract(project).methods] == ["of"]
