import pytest

from pytest_methodgen.config import settings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.process import containment
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.progress import Progress


def test_without_bubblewrap_auto_warns_once_and_required_refuses(monkeypatch):
    monkeypatch.setattr(containment, "bubblewrap_works", lambda: False)
    said = []
    progress = Progress(said.append)

    for sandbox in ("off", "auto", "auto"):
        assert not Containment.of(settings.TestEvaluationSettings(sandbox=sandbox), progress).sandboxed

    assert len(said) == 1
    with pytest.raises(ConfigError, match="apt-get install bubblewrap"):
        Containment.of(settings.TestEvaluationSettings(sandbox="required"), progress)


def test_only_harmless_and_named_variables_pass(monkeypatch):
    monkeypatch.setenv("AWS_SECRET", "1")
    monkeypatch.setenv("DATABASE_URL", "2")
    monkeypatch.setenv("MAVEN_OPTS", "-Xmx1g -Dhttp.proxyPassword=3")

    env = Containment(sandboxed=False, pass_env=("DATABASE_URL",)).environment()

    assert "AWS_SECRET" not in env
    assert (env["DATABASE_URL"], env["MAVEN_OPTS"]) == ("2", "-Xmx1g")
