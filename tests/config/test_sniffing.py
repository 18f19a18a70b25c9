import pytest

from pytest_methodgen.config.sniffing import is_experiment, is_search_benchmark

EXPERIMENT = "# Проект\nproject:\n  path: a#b # here\n\nllm:\n  model_name: m\n"
SEARCH = "# Поиск\nproject:\n  path: p\nqueries:\n  - query: q\n    relevant: []\n# llm: none\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_our_files_are_told_apart_however_they_are_saved(tmp_path, encoding, line_end):
    kinds = []
    for text in (EXPERIMENT, SEARCH):
        (file := tmp_path / "f.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
        kinds.append((is_experiment(file, named=False), is_search_benchmark(file)))

    assert kinds == [(True, False), (False, True)]
