"""A small project in the making, and how it is written out for Maven or Gradle."""

import subprocess
import textwrap
from dataclasses import dataclass, field

from tests.support.java import parent_pom, pom, write_files

TRUE, RIGHT, WRONG = "return Math.min(n, 9);", "return n > 9 ? 9 : n;", "return n;"
METHOD = "p.Limit#cap(int)"
LIMIT = f"""package p;
public class Limit {{
    /* A café has room for nine. */
    public static int cap(int n) {{ {TRUE} }}
}}
"""


@dataclass(frozen=True)
class Framework:
    name: str
    dependency: str
    package: str
    skip: str
    before_all: str
    tag: str
    gradle: str


JUPITER = ("org.junit.jupiter.api", "Assumptions.assumeTrue(false);", "@BeforeAll", '@Tag("slow")', "useJUnitPlatform")
FRAMEWORKS = {
    one.name: one
    for one in (
        Framework("junit5", "org.junit.jupiter:junit-jupiter:5.14.2", *JUPITER),
        Framework(
            "junit4", "junit:junit:4.13.2", "org.junit", "Assume.assumeTrue(false);", "@BeforeClass", "", "useJUnit"
        ),
        Framework(
            "testng",
            "org.testng:testng:7.11.0",
            "org.testng.annotations",
            'throw new org.testng.SkipException("no");',
            "@BeforeClass",
            "",
            "useTestNG",
        ),
    )
}


@dataclass
class Draft:
    """The witness is the one test that can tell the wrong body from the true one. It needs all its `conditions`."""

    top: object
    tool: str
    framework: Framework
    features: list = field(default_factory=list)
    subfolder: str = ""
    has_two_modules: bool = False
    is_work_tree: bool = False
    main: str = "src/main/java"
    encoding: str = "UTF-8"
    line_end: str = "\n"
    release: int = 17
    conditions: list = field(default_factory=list)
    unmet: str = 'throw new AssertionError("unmet");'
    check: str = "check(Limit.cap(10));"
    witness: str = "@Test public void caps() throws Exception { verify(); }"
    witness_name: str = "WitnessTest"
    annotations: str = ""
    files: dict = field(default_factory=dict)
    """By their path from the tests' module."""
    main_files: dict = field(default_factory=dict)
    """By their path from the method's module."""
    true_body: str = TRUE
    stateful_body: str = "return n < 9 ? n : 9;"
    after: list = field(default_factory=list)
    """Functions that change the tests' module once it is written."""
    jvm: list = field(default_factory=list)
    javac: list = field(default_factory=list)
    surefire: str = ""
    surefire_version: str = "3.5.2"
    plugins: str = ""
    maven_build: str = ""
    gradle_test: str = ""
    gradle: str = ""
    keys: dict = field(default_factory=dict)
    """Those of the experiment's `project`."""
    readable: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)

    @property
    def root(self):
        return self.top / self.subfolder

    @property
    def module(self):
        """The folder of the module that holds the witness."""
        return self.root / "app" if self.has_two_modules else self.root

    @property
    def main_module(self):
        return self.root / "base" if self.has_two_modules else self.root

    @property
    def bodies(self):
        """A right body, a wrong one, and one that may be wrong through state."""
        effects = self.true_body.removesuffix(TRUE)
        return effects + RIGHT, effects + WRONG, self.stateful_body

    def set_body(self, body):
        text = LIMIT.replace(TRUE, body).replace("\n", self.line_end)
        write_files(self.main_module, {f"{self.main}/p/Limit.java": text.encode(self.encoding)})

    def test_class(self, name, members, *, head=""):
        imports = f"import {self.framework.package}.*; import java.nio.file.*; import java.util.*; import java.io.*;"
        text = f"package p;\n{imports}\n{head} public class {name} {{\n{textwrap.indent(members, '    ')}\n}}\n"
        return {f"src/test/java/p/{name.split()[0]}.java": text.encode(self.encoding)}

    def write(self):
        is_met = " && ".join(f"({condition})" for condition in self.conditions) or "true"
        support = f"""static String read(String name) throws Exception {{
    File file = new File(name);
    return file.isFile() ? new String(Files.readAllBytes(file.toPath()), "UTF-8").trim() : "";
}}
static void check(Object capped) {{ if (!"9".equals("" + capped)) throw new AssertionError("not capped: " + capped); }}
static void verify() throws Exception {{
    if (!({is_met})) {{ {self.unmet} }}
    {self.check}
}}
{self.witness}"""
        weak = "@Test public void small() { if (Limit.cap(1) != 1) throw new AssertionError(); }"
        write_files(self.main_module, self.test_class("SmallTest", weak) | self.main_files)
        write_files(self.module, self.test_class(self.witness_name, support, head=self.annotations) | self.files)
        write_files(self.root, self._maven() if self.tool == "maven" else self._gradle())
        write_files(self.top, {".gitignore": "/**/target/\n!/**/resources/target/\nbuild/\n.gradle/\nlocal.txt\n"})
        self.set_body(self.true_body)
        for change in self.after:
            change(self.module)
        self._commit()

    def _commit(self):
        def git(*arguments):
            identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
            subprocess.run(["git", *identity, *arguments], cwd=self.top, check=True, capture_output=True)

        if self.is_work_tree:
            git("init", "-q", "-b", "main", "--separate-git-dir", self.top.parent / "history")
        else:
            git("init", "-q", "-b", "main")
        git("add", ".")
        git("commit", "-m", "Start")

    def _maven(self):
        def module(name, *, has_witness, needs=()):
            arguments = "".join(f"<arg>{option}</arg>" for option in self.javac)
            line = f"<argLine>@{{argLine}} {' '.join(self.jvm)}</argLine>"
            text = pom(
                name,
                dependencies=[f"{self.framework.dependency}:test", *needs],
                encoding=self.encoding,
                compiler=f"<compilerArgs>{arguments}</compilerArgs>",
                surefire=(line if self.jvm else "") + self.surefire if has_witness else "",
                plugins=self.plugins if has_witness else "",
            )
            level = "<maven.compiler.{0}>{1}</maven.compiler.{0}>"
            old = level.format("source", "1.8") + level.format("target", "1.8")
            text = text.replace(level.format("release", 17), old if self.release == 8 else level.format("release", 17))
            layout = "" if needs else f"<sourceDirectory>{self.main}</sourceDirectory>"
            text = text.replace("<build>", f"<build>{layout}{self.maven_build if has_witness else ''}")
            return text.replace("3.5.2", self.surefire_version).replace("<properties>", "<properties><argLine/>", 1)

        if not self.has_two_modules:
            return {"pom.xml": module("limits", has_witness=True)}
        return {
            "pom.xml": parent_pom("base", "app"),
            "base/pom.xml": module("base", has_witness=False),
            "app/pom.xml": module("app", has_witness=True, needs=["org.example:base:1:compile"]),
        }

    def _gradle(self):
        launcher = "testRuntimeOnly 'org.junit.platform:junit-platform-launcher'" * (self.framework.name == "junit5")
        common = f"""plugins {{ id 'java' }}
repositories {{ mavenCentral() }}
dependencies {{
    testImplementation '{self.framework.dependency}'
    {launcher}
}}
tasks.withType(JavaCompile) {{ options.encoding = '{self.encoding}'; options.compilerArgs += {self.javac} }}
test {{ {self.framework.gradle}() }}
"""
        layout = f"sourceSets.main.java.srcDirs = ['{self.main}']\n"
        own = f"test {{\n    jvmArgs({self.jvm})\n{self.gradle_test}}}\n{self.gradle}"
        if not self.has_two_modules:
            return {"settings.gradle": "", "build.gradle": common + layout + own}
        return {
            "settings.gradle": "include 'base', 'app'",
            "base/build.gradle": common + layout,
            "app/build.gradle": f"{common}dependencies {{ implementation project(':base') }}\n{own}",
        }
