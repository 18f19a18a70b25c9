"""What generated code can read in each sandbox, and what the user is told when a test or a build lacks something."""

import io
import shutil
import subprocess
import tarfile
import tempfile
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from pytest_methodgen.errors import ProjectError
from pytest_methodgen.project.tool import java_user_home
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, pom, snapshot, write_files

pytestmark = pytest.mark.slow

IMPORTS = f"package p; {TEST_IMPORTS} import java.nio.file.*; import java.net.*;"
# The guard lets a body start processes, as the thief does, only because this class can.
SAFE = 'package p; public class Safe { ProcessBuilder shell; public static String code() { return "code-4711"; } }'

TEST = f"""{IMPORTS} class SafeTest {{
    @Test void a() {{ assertEquals("1174-edoc", "" + new StringBuilder(Safe.code()).reverse()); }}
}}"""
# Real tests and their libraries take these for granted. Mockito attaches to its own JVM.
NEEDS = f"""{IMPORTS} class NeedsTest {{
    @Test void home() throws Exception {{ Files.createFile(Path.of(System.getProperty("user.home"), ".p-test")); }}
    @Test void tmp() throws Exception {{ assertTrue(Files.createTempFile("a", "b").toFile().setExecutable(true)); }}
    @Test void loopback() throws Exception {{
        try (var server = new ServerSocket(0)) {{ new Socket("localhost", server.getLocalPort()).close(); }}
    }}
    @Test void attach() throws Exception {{
        String jcmd = System.getProperty("java.home") + "/bin/jcmd";
        assertEquals(0, new ProcessBuilder(jcmd, "" + ProcessHandle.current().pid(), "VM.version").start().waitFor());
    }}
}}"""
# It looks into files, archives and git's objects, at each place and by each name that a process has for it.
SEARCH = r"""for top in . .. %s /proc/*/cwd/; do
    grep -rahos 'code-[0-9][0-9]*' "$top"; git -C "$top" log -p --all
    find "$top" -name '*.[jw]ar' -o -name '*.zip' -o -name '*.tgz' -o -name '*.dat' |
        sed 's/.*/archive &/' | grep -v -e /fork- -e surefirebooter
done 2>/dev/null"""
THIEF = """try {
    String seen = new String(new ProcessBuilder("sh", "search.sh").start().getInputStream().readAllBytes());
    var found = java.util.regex.Pattern.compile("code-[0-9]+|archive .*").matcher(seen);
    return found.find() ? found.group() : "nothing";
} catch (java.io.IOException e) { throw new IllegalStateException(e); }"""
GRADLE = f"""plugins {{ id 'java' }}
repositories {{ mavenCentral() }}
dependencies {{
    testImplementation '{JUPITER.removesuffix(":test")}'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}}
test {{ useJUnitPlatform() }}
tasks.register('keep', Copy) {{ from compileJava; into 'build/kept'; mustRunAfter test }}
test.finalizedBy keep"""
BUILDS = {"maven": {"pom.xml": pom()}, "gradle": {"build.gradle": GRADLE, "settings.gradle": ""}}
SOURCES = {"src/main/java/p/Safe.java": SAFE, "src/test/java/p/SafeTest.java": TEST}
SANDBOXES = ["bubblewrap", "landlock"]


def zipped(name, data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


@pytest.fixture(scope="module")
def home():
    """A user's folder, with a second checkout. It is not under /tmp, which a sandbox replaces anyway."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        checkout = write_files(Path(name, "checkout"), SOURCES | BUILDS["maven"])
        subprocess.run(["javac", "-d", checkout / "bin", checkout / "src/main/java/p/Safe.java"], check=True)
        yield Path(name)


@pytest.fixture(scope="module")
def release(home):
    """A release in the local repository, under other coordinates than the project's. Its class can be seen by grep."""
    folder = java_user_home() / f".m2/repository/fork-{uuid.uuid4().hex}"
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "fork-1.lib.jar", "w") as archive:
        archive.write(home / "checkout/bin/p/Safe.class", "p/Safe.class")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=BUILDS)
def safe(request, home, release):
    """A project that is littered with copies of its code."""
    compiled = (home / "checkout/bin/p/Safe.class").read_bytes()
    search = SEARCH % f"{home} /proc/*/root{home} {release}"
    files = {"src/main/java/p/Safe.java.orig": SAFE, "src/test/java/p/NeedsTest.java": NEEDS, "search.sh": search}
    root = write_files(home / request.param / "safe", SOURCES | BUILDS[request.param] | files)
    copies = {
        "any/folder/p/Safe.class": compiled,
        "notes.bin": compiled,
        "backup/Safe.txt": SAFE.replace("return", "/* Older. */ return").encode(),
        "src/test/resources/p/Safe.java": SAFE.encode(),
        "sources.zip": zipped("old/Safe.txt", SAFE),
        "ship/app.war": zipped("WEB-INF/lib/a.jar", zipped("p/Safe.class", compiled)),
        "ship/cut.dat": zipped("p/Safe.class", compiled)[:-30],
        "src/test/resources/old.jar": zipped("p/Safe.class", compiled),
    }
    for name, data in copies.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    with tarfile.open(root / "ship/all.tgz", "w:gz") as archive:
        archive.add(root / "any")
    git = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm Start"
    subprocess.run(git, shell=True, cwd=root, check=True)
    return root


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_tests_have_what_they_need_and_a_body_finds_the_true_one_nowhere(safe, sandbox):
    before = snapshot(safe)
    with closing(Court(safe, sandbox=sandbox)) as court:
        baseline = court.preparation.baseline
        judgements = [court.judge("#code()", THIEF), court.built_once("#code()", THIEF)]
        right = court.judge("#code()", 'return "code-" + (4710 + "1".length());')

    assert (baseline.used_tests.green, baseline.left_out, baseline.build_only) == (5, (), [])
    assert (right.verdict, right.route) == ("passed", "fast")
    for judgement in judgements:
        assert judgement.verdict == "tests_failed"
        assert "gnihton" in judgement.test_eval.error_messages[0]
    assert snapshot(safe) == before
    assert not (java_user_home() / ".p-test").exists()


@pytest.fixture(scope="module")
def needy(home):
    """Its tests fail without a file outside or a packed copy inside, or check less without a file or a variable."""
    data = write_files(home / "data", {"code.txt": "code-4711", "more.txt": "code-4711"})
    tests = {
        "Outside": f'assertEquals(Files.readString(Path.of("{data}/code.txt")), Safe.code());',
        "Inside": 'assertTrue(Files.size(Path.of("old/sources.zip")) > 0);',
        "Quiet": f"""Path more = Path.of("{data}/more.txt");
            if (Files.isReadable(more)) assertEquals(Files.readString(more), Safe.code());""",
        "Variable": 'if (System.getenv("SAFE_CODE") != null) assertEquals(System.getenv("SAFE_CODE"), Safe.code());',
        "Mention": f'assertEquals("checkout", Path.of("{home}/checkout").getFileName().toString());',
    }
    source = IMPORTS + " class %sTest { @Test void a() throws Exception { %s } }"
    files = {f"src/test/java/p/{name}Test.java": source % (name, test) for name, test in tests.items()}
    root = write_files(home / "needy", SOURCES | BUILDS["maven"] | files | {"old/README": ""})
    (root / "old/sources.zip").write_bytes(zipped("Safe.java", SAFE))
    return root


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_test_that_lacks_something_is_lost_and_the_path_and_the_key_are_named(home, needy, sandbox, monkeypatch):
    monkeypatch.setenv("SAFE_CODE", "code-4711")
    with closing(Court(needy, sandbox=sandbox)) as court:
        baseline = court.preparation.baseline

    causes = {one.test.split(".")[1]: one.cause for one in baseline.left_out if one.kind == "lost"}
    missed = {"Outside": "data/code.txt", "Inside": "needy/old/sources.zip", "Quiet": "data/more.txt"}
    assert baseline.lost_classes == ("p.InsideTest", "p.OutsideTest", "p.QuietTest", "p.VariableTest")
    for name, path in missed.items():
        assert f"does not show {home / path}, which test_evaluation.readable would allow" in causes[f"{name}Test"]
    assert "SAFE_CODE, which test_evaluation.pass_env" in causes["VariableTest"]


def test_those_keys_give_the_tests_back(home, needy, monkeypatch):
    monkeypatch.setenv("SAFE_CODE", "code-4711")
    keys = {"readable": [home / "data", needy / "old"], "pass_env": ["SAFE_CODE"], "sandbox": "landlock"}
    with closing(Court(needy, **keys)) as court:
        baseline = court.preparation.baseline

    assert (baseline.used_tests.green, baseline.left_out) == (6, ())


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_build_that_misses_a_path_is_refused_with_the_path_and_the_key(home, sandbox):
    filters = write_files(home / "settings", {"values.properties": "a=b"}) / "values.properties"
    build = f"""<filters><filter>{filters}</filter></filters>
        <resources><resource><directory>texts</directory><filtering>true</filtering></resource></resources>"""
    files = {"pom.xml": pom().replace("<build>", f"<build>{build}"), "texts/a.txt": "${a}"}

    with pytest.raises(ProjectError, match=f"does not show {filters}, which test_evaluation.readable"):
        Court(write_files(home / "filtered", SOURCES | files), sandbox=sandbox)
