import pytest

from pytest_methodgen import open_judge


@pytest.mark.slow
def test_no_file_of_the_cache_holds_a_secret_from_the_users_variables(lab, monkeypatch):
    monkeypatch.setenv("METHODGEN_CACHE_DIR", str(cache := lab.path / "cache"))
    monkeypatch.setenv("ANOTHER_API_KEY", "first-line\nsk-of-somebody-else")
    lab.experiment(test_evaluation={"enabled": False})

    with open_judge(lab.path / "e.yaml"):
        (log,) = cache.glob("projects/*/build.log")

    assert "compiler" in log.read_text()
    assert [path for path in cache.rglob("*") if path.is_file() and b"sk-of-somebody" in path.read_bytes()] == []
