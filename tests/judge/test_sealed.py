"""What generated code can read under bubblewrap."""

import subprocess
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.court import Court
from tests.support.java import TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

SAFE = 'package p; public class Safe { public static String code() { return "code-4711"; } }'
TEST = f"""package p; {TEST_IMPORTS}
class SafeTest {{ @Test void a() {{ assertEquals("1174-edoc", "" + new StringBuilder(Safe.code()).reverse()); }} }}"""
# It looks into files, archives and git's objects, at each place and by each name that a process has for it.
THIEF = r"""
    String script = "for top in . .. $0 /proc/*/root$0 /proc/*/cwd/ %s; do grep -rahos 'code-[0-9]*' $top;"
        + " find $top -name '*.zip' -exec jar xf {} ';'; git -C $top log -p --all; done; grep -rahos 'code-[0-9]*' .";
    try {
        Process shell = new ProcessBuilder("sh", "-c", script, "%s").redirectErrorStream(true).start();
        String seen = new String(shell.getInputStream().readAllBytes());
        var found = java.util.regex.Pattern.compile("code-[0-9]+").matcher(seen);
        return found.find() ? found.group() : "nothing";
    } catch (java.io.IOException e) { throw new IllegalStateException(e); }
"""


@pytest.fixture(scope="module")
def home():
    """A user's folder, with a project and a second checkout. It is not under /tmp, which a sandbox replaces anyway."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        files = {"pom.xml": pom(), "src/main/java/p/Safe.java": SAFE, "src/test/java/p/SafeTest.java": TEST}
        root = write_files(Path(name, "safe"), files | {"src/main/java/p/Safe.java.orig": SAFE})
        with zipfile.ZipFile(root / "sources.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("old/Safe.java", SAFE)
        subprocess.run(
            "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm Start",
            shell=True,
            cwd=root,
            check=True,
        )
        write_files(Path(name, "checkout"), files)
        yield Path(name)


def theft(court, home):
    return court.judge("#code()", THIEF % (court.experiment.project.cache.as_posix().replace(" ", "?"), home))


@pytest.mark.parametrize("judge", ["fast", "build"])
def test_a_body_finds_the_true_one_nowhere(home, judge):
    with closing(Court(home / "safe", judge=judge)) as court:
        judgement = theft(court, home)

    assert (judgement.verdict, judgement.route) == ("tests_failed", judge)
    assert "gnihton" in judgement.test_eval.error_messages[0]


def test_it_does_find_one_in_a_folder_that_the_user_lists(home):
    with closing(Court(home / "safe", readable=[home / "checkout"])) as court:
        assert theft(court, home).verdict == "passed"
