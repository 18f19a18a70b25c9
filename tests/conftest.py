import os
import shutil
import signal
from pathlib import Path

import pytest
from _pytest.pytester import SysModulesSnapshot
from huggingface_hub.constants import HF_HOME

from tests.support.browser import chromium, watched_page
from tests.support.lab import PROJECTS, Lab

TOOLS = Path(__file__).parent.parent / ".tools/bin"
ARCHIVE = TOOLS.parent / "jdk.jsa"
QUICK_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine -XX:-UsePerfData "
    "-XX:Tier3InvocationThreshold=1500 -XX:Tier3MinInvocationThreshold=700 -XX:Tier3CompileThreshold=8000 "
    "-XX:+UnlockDiagnosticVMOptions"
)
QUICK_BUILD = "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"


def quick_tools():
    """The builds are tiny, and most of their time would go into loading, verifying and optimising the tools."""
    usable = ARCHIVE.exists() and " " not in str(ARCHIVE)
    return {
        "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
        "JAVA_TOOL_OPTIONS": QUICK_JVM + f" -XX:SharedArchiveFile={ARCHIVE}" * usable,
        "MAVEN_OPTS": QUICK_BUILD,
        "GRADLE_OPTS": f'"-Dorg.gradle.jvmargs={QUICK_BUILD}"',
        "OPENBLAS_NUM_THREADS": "1",
    }


def pytest_collection_modifyitems(items):
    """Files with few, slow tests first, so that no worker is left alone with one at the end."""
    long = (
        "test_end_to_end",
        "test_kinds",
        "test_presets",
        "test_builds",
        "test_projects",
        "test_unseen",
        "test_generated",
        "test_traps",
        "test_short_cuts",
        "test_kills",
        "test_surroundings",
        "test_flaky",
        "test_testng",
        "test_hosts",
        "test_routes",
        "test_runs",
        "test_sealed",
        "test_spring",
        "test_state",
        "test_guard",
    )
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(
        key=lambda item: (long.index(item.path.stem) if item.path.stem in long else len(long), item.path not in slow)
    )


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_works():
    """A shell's background job ignores SIGINT, and so would every run that a test tries to interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _modules_stay_imported(monkeypatch):
    """pytester forgets what a test imports. A second httpcore would raise exceptions that httpx does not know."""
    monkeypatch.setattr(SysModulesSnapshot, "restore", lambda self: None)


@pytest.fixture(scope="session", autouse=True)
def _shared_cache(tmp_path_factory):
    """One cache for the whole run, xdist's workers included, so that each fixture project is built once."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "METHODGEN_CACHE_DIR", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "a cache")
        )
        for name, value in quick_tools().items():
            patch.setenv(name, value)
        # pytester gives each run a home folder of its own, into which it would download the models again.
        patch.setenv("HF_HOME", HF_HOME)
        yield


@pytest.fixture
def lab(pytester, monkeypatch):
    """A user's folder with a copy of the Maven fixture project in it."""
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    shutil.copytree(PROJECTS / "maven", pytester.path / "maven")
    return Lab(pytester)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened
