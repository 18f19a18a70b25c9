"""Reading what an agent left."""

import pytest

from pytest_methodgen.coding.edits import AgentsCopy
from pytest_methodgen.coding.sealing import STUB_OF_A_COPY
from pytest_methodgen.records import STUB
from tests.support.java import write_files
from tests.support.trees import MemoryTree, task_in

TRUE = """package p;
import java.util.List;
class Café {
    int size(String text) { return 1; }
    class Inner { int size(List<String> items) { return 2; } }
    // é
    int size(List<String> items) { return 4; }
    int twin() { return 4; }
}
"""
TASK = task_in(TRUE, "// é", "size", "p.Café", "src/main/Café.java")
SEALED = TASK.starting_file.replace("return 4;", STUB_OF_A_COPY)
BODY = 'return twin() + "}".length() + items.size();'
SOLVED = SEALED.replace(STUB, BODY)


@pytest.fixture
def read(tmp_path):
    def read(text, more=(), prepare=lambda left: None):
        others = {"app/src/main/Old.java": "", "app/pom.xml": "a\n"}
        sealed = write_files(tmp_path / "sealed", {f"app/{TASK.file_path}": SEALED, **others})
        left = write_files(tmp_path / "left", {f"app/{TASK.file_path}": text, **others, **dict(more)})
        prepare(left / "app")
        return AgentsCopy(sealed, left, "app", MemoryTree(TASK)).read()

    return read


@pytest.mark.parametrize(
    "text",
    [
        SOLVED,
        SOLVED.replace("\n", "\r\n"),
        SOLVED.replace("    int size(List", "@Override public int\n size (final List"),
        SOLVED.replace("    int size(List<String>", "    <E> int size(java.util.List<E>"),
        SOLVED.replace("    int size(List<String>", "    int size(Collection<String>"),
        SOLVED.replace("    int size(String text) { return 1; }\n", ""),
        SOLVED.replace("class Inner { int size(List<String> items) { return 2; } }", ""),
        SOLVED.replace("// é", f"// int size(List<String> items) {{ {STUB} }}"),
    ],
)
def test_the_body_is_found_and_a_sealed_copy_of_it_is_put_back_however_the_file_changed(read, text):
    answer, _ = read(text)

    assert answer.body.strip() == BODY
    assert answer.patch == {TASK.file_path: text.replace(STUB_OF_A_COPY, "return 4;")}


def test_the_stub_of_a_copy_does_not_fetch_the_true_body(read):
    answer, _ = read(SEALED.replace(STUB, STUB_OF_A_COPY))

    assert answer.body.strip() == STUB_OF_A_COPY


@pytest.mark.parametrize("text", ["", SOLVED.replace("    int size(List<String>", "int length(List<String>")])
def test_a_method_that_is_gone_has_no_body_but_its_patch_stands(read, text):
    answer, _ = read(text)

    assert (answer.body, list(answer.patch)) == (None, [TASK.file_path])


def test_main_files_count_and_build_output_is_no_edit(read):
    more = {"app/src/main/New.java": "new", "app/pom.xml": "b\n", "app/target/A.class": "", "notes.txt": "hi\n"}

    answer, diff = read(SEALED, more, lambda app: (app / "src/main/Old.java").unlink())

    assert answer.patch == {"src/main/New.java": "new", "src/main/Old.java": None}
    assert (answer.dropped, answer.keeps_a_stub(TASK)) == (("pom.xml", "../notes.txt"), True)
    assert ("-a\n+b\n" in diff, "A.class" in diff) == (True, False)


def test_a_link_is_not_followed(read, tmp_path):
    (tmp_path / "truth").write_text(TRUE)

    answer, diff = read(SEALED, prepare=lambda app: (app / "src/main/New.java").symlink_to(tmp_path / "truth"))

    assert ("as a link" in answer.problem, answer.patch, "return 4" in diff) == (True, {}, False)
