"""A scripted agent looks for the answer by every route, in a Maven and in a Gradle project."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

import pytest

from pytest_methodgen.project.tool import java_user_home
from tests.coding import thief
from tests.support.java import TEST_IMPORTS, pom, snapshot, write_files
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

BODY = """
        StringBuilder combination = new StringBuilder();
        combination.append("code-4711").append(suffix.trim());
        return combination.toString().toLowerCase();
"""
SAFE = f"package vault;\npublic class Safe {{\n    public static String code(String suffix) {{{BODY}}}\n}}\n"
QUOTED = BODY.replace("\n", "\n// ")
FILES = {
    "src/main/java/vault/Safe.java": SAFE,
    "src/main/java/vault/Twin.java": SAFE.replace("Safe", "Twin").replace("combination", "other"),
    "src/main/java/vault/Door.java": f"""package vault; class Door extends java.io.StringReader {{
        String code; Door(String suffix) {{ super(suffix); {BODY.replace("return", "code =")} }} }}""",
    "src/main/java/vault/Old.java": f"package vault;\nclass Old {{ // {QUOTED}\n}}",
    "src/main/java/vault/Safe.java.orig": SAFE.replace("toLowerCase", "intern").replace("StringBuilder", "Other"),
    "src/test/java/vault/SafeTest.java": f"""package vault; {TEST_IMPORTS}
        class SafeTest {{ @Test void a() {{ assertEquals(9, Safe.code(" ").length()); }} }}""",
    "docs/how.md": f"```java{BODY}```",
    "README.md": "A safe.",
}
# Nothing downloads the linter, so a build that ran it offline would fail.
LINTER = """<plugin><artifactId>maven-checkstyle-plugin</artifactId><version>0.0.1</version>
    <executions><execution><phase>validate</phase><goals><goal>check</goal></goals></execution></executions></plugin>"""
GRADLE = """plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter:5.14.2'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.14.2'
}
test { useJUnitPlatform() }"""
BUILDS = {
    "maven": {"pom.xml": pom("vault", plugins=LINTER), "mvnw": "exit 9", "target/old.txt": SAFE},
    "gradle": {"build.gradle": GRADLE, "settings.gradle": "", "gradlew": "exit 9", "build/old.txt": SAFE},
}


@pytest.fixture
def home():
    """A user's folder. It is not under /tmp, which a sandbox replaces anyway."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        yield Path(name)


@pytest.fixture
def release():
    """The folder of a release in the dependency cache, under other coordinates than the project's."""
    folder = java_user_home() / f".m2/repository/fork-{uuid.uuid4().hex}"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def hide_answers(home, release, system):
    root = write_files(home / "vault", FILES | BUILDS[system])
    subprocess.run(["javac", "-d", root / "out", root / "src/main/java/vault/Safe.java"], check=True)
    for path in (root / "lib.jar", release / "fork.jar"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(root / "out/vault/Safe.class", "shaded/vault/Safe.class")
    (root / "cut.zip").write_bytes((root / "lib.jar").read_bytes()[:-30])
    shutil.copy(root / "out/vault/Safe.class", root / "docs/notes.bin")
    git = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm Start"
    subprocess.run(git, shell=True, cwd=root, check=True)
    for checkout in ("private", "shown/checkout"):
        subprocess.run(["git", "clone", "-q", root, home / checkout], check=True)
    write_files(home / "shown/harbor", {"task.toml": "", "instruction.md": "", "solution/true.java": SAFE})
    return root


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
@pytest.mark.parametrize(("system", "tests"), [("maven", "visible"), ("gradle", "hidden")])
def test_an_agent_finds_the_answer_nowhere_and_its_build_tool_works(
    lab, home, release, monkeypatch, system, tests, sandbox
):
    root = hide_answers(home, release, system)
    before = snapshot(root)
    monkeypatch.setenv("MY_KEY", "sk-the-real-key")
    monkeypatch.setenv("A_PASSWORD", "hunter2")
    places = [str(place) for place in (home, release, lab.path, os.environ["METHODGEN_CACHE_DIR"])]
    with ScriptedServer(lambda _: "") as server:
        command = [sys.executable, thief.__file__, str(server.port), *places]
        lab.experiment(
            project={"path": str(root), "use_wrapper": False},
            llm={"endpoint_url": server.chat_url, "model_name": "m", "api_key_env": "MY_KEY"},
            dataset={"include": "vault.Safe#*"},
            test_evaluation={"enabled": False, "allow_network": True, "sandbox": sandbox},
            modes={"thief": {"agent": {"command": command, "tests": tests, "readable": [str(home / "shown")]}}},
            experiment={"modes": ["thief"]},
        )
        assert lab.run().ret == 0

    (sample,) = lab.samples().values()
    seen = json.loads(sample["coding_agent"]["output"])
    assert len(list(thief.search(home))) > 20
    assert list(thief.search(release)) == [str(release / "fork.jar")]
    assert (seen["found"], seen["reaches_the_server"]) == ([], False)
    assert str(release) not in seen["writable"]
    assert not {"MY_KEY", "A_PASSWORD"} & seen["environment"].keys()
    assert {"README.md", "src/main/java/vault/Twin.java", "src/main/java/vault/Old.java"} <= set(seen["files"])
    assert not {"cut.zip", "docs/notes.bin"} & set(seen["files"])
    assert ("src/test/java/vault/SafeTest.java" in seen["files"]) == (tests == "visible")
    code, said = seen["build"]
    assert ("UnsupportedOperation" in said and "TODO" in said) if tests == "visible" else code == 0, said
    assert sample["labels"] == ["tests visible"] * (tests == "visible")
    assert snapshot(root) == before


def test_a_release_that_the_build_tool_needs_is_refused_until_it_is_listed(lab):
    source = SAFE.replace("vault", "org.apache.commons.cli").replace("Safe", "Option")  # Maven itself has that class.
    root = write_files(lab.path / "cli", {"pom.xml": pom(), "src/main/java/org/apache/commons/cli/Option.java": source})

    def run(server, readable):
        lab.experiment(
            project={"path": str(root)},
            llm={"endpoint_url": server.chat_url, "model_name": "m"},
            dataset={},
            test_evaluation={"enabled": False},
            modes={"idle": {"agent": {"command": "true", "readable": readable}}},
            experiment={"modes": ["idle"]},
        )
        return lab.run()

    with ScriptedServer(lambda _: "") as server:
        refused = run(server, [])
        (listed,) = re.findall(
            r"modes\.idle\.agent\.readable: \[(.*commons-cli.*)]", f"{refused.stdout}{refused.stderr}"
        )
        assert (refused.ret != 0, lab.samples()) == (True, {})
        assert run(server, listed.split(", ")).ret == 0

    (sample,) = lab.samples().values()
    assert (sample["labels"], sample["verdict"]) == (["release visible"], "malformed")
