import pytest
from click.testing import CliRunner

from pytest_methodgen.callgraph.building import CallSite, Member, build_graph
from pytest_methodgen.cli import main


@pytest.fixture
def callgraph():
    def run(*arguments, code=0):
        result = CliRunner().invoke(main, ["callgraph", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture
def folder(tmp_path):
    """`add` calls itself once and `log` three times, `total` calls `add`, and `unused` is isolated."""

    def member(owner, name, *calls):
        body = "{\n  return 1; // </script><img src=x>\n}"
        return Member(
            name, owner, name, ["int"], "int", "F.java", [CallSite("", c) for c in calls], None, f"int {name}()", body
        )

    members = [
        member("shop.Cart", "add", "add", "log", "log", "log"),
        member("shop.Cart", "total", "add"),
        member("shop.io.Audit", "log"),
        member("shop.io.Audit", "unused"),
    ]
    build_graph(members, name="shop", partial=False).save(tmp_path / "graph")
    return tmp_path / "graph"
