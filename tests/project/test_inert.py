import pytest

from pytest_methodgen.project.inert import inert_files
from tests.support.java import write_files

DOCUMENTS = {"README.md", "docs/guide.rst", ".github/workflows/ci.yml"}


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("src/test/java/T.java", '// README.md\nString link = "https://example.org/docs/";', set()),
        ("src/test/java/T.java", 'read("../README.md");', {"README.md"}),
        ("src/test/java/T.java", 'name.endsWith(".rst");', {"docs/guide.rst"}),
        ("pom.xml", "<directory>docs</directory>", {"docs/guide.rst"}),
    ],
)
def test_a_document_is_inert_unless_code_names_it(tmp_path, name, text, named):
    files = dict.fromkeys([*DOCUMENTS, "src/test/resources/spec.md", "testdata/a.md", "limits.txt"], "") | {name: text}

    assert inert_files(write_files(tmp_path, files), files) == DOCUMENTS - named
