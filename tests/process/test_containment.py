import sys

import pytest

from pytest_methodgen.config import settings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.process import containment, proof
from pytest_methodgen.process.containment import Containment
from tests.support.java import write_files


def kind_for(sandbox):
    return Containment.of(settings.TestEvaluationSettings(sandbox=sandbox)).kind


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH. Each sandbox has to prove itself anew."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(containment, "fault_of", proof.fault_of.__wrapped__)
    return tmp_path


def test_each_setting_gets_its_sandbox():
    kinds = [kind_for(sandbox) for sandbox in ("auto", "required", "bubblewrap", "landlock", "off")]

    assert kinds == ["bubblewrap", "bubblewrap", "bubblewrap", "landlock", None]


def test_without_bubblewrap_landlock_is_used(programs):
    assert kind_for("auto") == "landlock"
    with pytest.raises(ConfigError, match=r"(?s)not on the PATH.*apt-get install bubblewrap"):
        kind_for("bubblewrap")


def test_a_sandbox_that_starts_but_stops_nothing_is_not_used(programs):
    write_files(programs, {"bwrap": '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"'})
    (programs / "bwrap").chmod(0o755)

    assert kind_for("auto") == "landlock"
    with pytest.raises(ConfigError, match=r"can read a hidden file.*can write to.*can connect to a socket outside"):
        kind_for("bubblewrap")


@pytest.mark.parametrize(
    ("platform", "files", "advice"),
    [
        ("darwin", {}, "On macOS, run in a Linux container"),
        ("linux", {"dockerenv": "", "apparmor": "1"}, "In Docker"),
        ("linux", {"apparmor": "1\n"}, "sysctl kernel.apparmor_restrict_unprivileged_userns=0"),
        ("linux", {"apparmor": "0\n"}, "sysctl user.max_user_namespaces"),
    ],
)
def test_with_neither_the_run_is_refused_with_advice_for_the_system(tmp_path, monkeypatch, platform, files, advice):
    monkeypatch.setattr(containment, "fault_of", lambda kind: f"{kind} is broken")
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(proof, "_CONTAINER_SIGNS", [write_files(tmp_path, files) / "dockerenv"])
    monkeypatch.setattr(proof, "_APPARMOR", tmp_path / "apparmor")

    with pytest.raises(ConfigError, match=f"(?s)bubblewrap is broken.*landlock is broken.*{advice}"):
        kind_for("auto")
    assert kind_for("off") is None


def test_the_refusal_is_a_usage_error_before_any_build(lab, monkeypatch):
    monkeypatch.setattr(containment, "fault_of", lambda _: "it is broken")
    lab.experiment(llm={"provider": "vllm", "model_name": "m"})

    result = lab.pytester.runpytest_inprocess("e.yaml")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "No sandbox works here" in result.stderr.str()
    assert "Building" not in result.stdout.str()


def test_only_harmless_and_named_variables_pass(monkeypatch):
    monkeypatch.setenv("AWS_SECRET", "1")
    monkeypatch.setenv("DATABASE_URL", "2")
    monkeypatch.setenv("MAVEN_OPTS", "-Xmx1g -Dhttp.proxyPassword=3")

    env = Containment(None, pass_env=("DATABASE_URL",)).environment()

    assert "AWS_SECRET" not in env
    assert (env["DATABASE_URL"], env["MAVEN_OPTS"]) == ("2", "-Xmx1g")
