"""The features that a generated project may have. Most are known to trip up tools such as PIT and JaCoCo.

A project takes one layout, one way for its witness to reach the method, and a few of the other features.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from tests.generated.draft import FRAMEWORKS

JDK_8 = Path(__file__).parents[2] / ".tools/jdk8"


@dataclass(frozen=True)
class Feature:
    name: str
    apply: object
    tool: str | None = None
    framework: str | None = None
    claims: str | None = None
    """What it changes, with commas between. It never meets a feature that changes or `needs` one of those."""
    needs: str | None = None

    def fits(self, draft):
        def words(text):
            return set((text or "").split(", ")) - {""}

        clashes = (
            words(one.claims) & (words(other.claims) | words(other.needs))
            for taken in draft.features
            for one, other in ((self, taken), (taken, self))
        )
        is_possible = self.tool in (None, draft.tool) and self.framework in (None, draft.framework.name)
        return is_possible and self not in draft.features and not any(clashes)


def _changing(name, *, tool=None, framework=None, claims=None, needs=None, **changes):
    """Make a feature that adds to the draft's lists, maps and build scripts, and replaces its other fields."""

    def apply(draft):
        for key, value in changes.items():
            old = getattr(draft, key)
            adds = isinstance(old, list) or key in ("surefire", "plugins", "maven_build", "gradle_test", "gradle")
            joined = old + value + ("\n" if isinstance(value, str) else []) if adds else None
            setattr(draft, key, old | value if isinstance(old, dict) else joined if adds else value)

    return Feature(name, apply, tool, framework, claims, needs)


def _needing(name, condition, **changes):
    return _changing(name, conditions=[condition], **changes)


def _plugin(coordinates, goal, phase, configuration=""):
    head = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>".format(*coordinates.split(":"))
    return f"""<plugin>{head}<executions><execution><phase>{phase}</phase><goals><goal>{goal}</goal></goals>
      <configuration>{configuration}</configuration></execution></executions></plugin>"""


def _in_a_subfolder(*, named):
    def apply(draft):
        draft.subfolder = "lang/java"
        way = "../../../data" if draft.has_two_modules else "../../data"
        draft.files[f"{way}/limit.txt"] = "9"
        draft.conditions.append(f'read("{way}/limit.txt").equals("9")')
        draft.keys |= {"path": str(draft.top), "subfolder": draft.subfolder} if named else {}

    return apply


def _oddly_named(draft):
    draft.top = draft.top.with_name("my limits (2)")


LAYOUTS = [
    _changing("one module"),
    _changing("two modules", has_two_modules=True),
    _changing("own source folder", main="code"),
    _changing("git folder elsewhere", is_work_tree=True),
    Feature("named subfolder", _in_a_subfolder(named=True), needs="working folder"),
    Feature("path into a repository", _in_a_subfolder(named=False), needs="working folder"),
    Feature("spaces in the path", _oddly_named),
]

_MAIN = "package p; public class Show { public static void main(String[] a) throws Exception { %s } }"
_PARAMETERS = (
    "@org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})"
)
_GENERATED = "package p; public class Made { public static int ten() { return Limit.cap(10); } }"


def _inherited(draft):
    draft.files |= draft.test_class(
        "Base", "@Test public void caps() throws Exception { WitnessTest.verify(); }", head="abstract"
    )
    draft.witness, draft.witness_name = "", "WitnessTest extends Base"


def _before_all(draft):
    draft.witness = f"""{draft.framework.before_all} public static void first() throws Exception {{ verify(); }}
        @Test public void nothing() {{ }}"""


CALLS = [
    _changing("direct call"),
    Feature("inherited test", _inherited),
    Feature("call in set-up", _before_all),
    _changing(
        "static initialiser",
        files={"src/test/java/p/Holder.java": "package p; public class Holder { static int N = Limit.cap(10); }"},
        check="check(Holder.N);",
    ),
    _changing(
        "another thread", check="check(java.util.concurrent.CompletableFuture.supplyAsync(() -> Limit.cap(10)).get());"
    ),
    _changing("reflection", check='check(Class.forName("p.Li" + "mit").getMethod("cap", int.class).invoke(null, 10));'),
    _changing(
        "own class loader",
        check="""java.net.URL[] path = {Limit.class.getProtectionDomain().getCodeSource().getLocation()};
            ClassLoader own = new java.net.URLClassLoader(path, null);
            check(own.loadClass("p.Limit").getMethod("cap", int.class).invoke(null, 10));""",
    ),
    _changing(
        "child JVM",
        needs="class path",
        files={"src/test/java/p/Show.java": _MAIN % "System.out.println(Limit.cap(10));"},
        check="""String java = System.getProperty("java.home") + "/bin/java";
            Process child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "p.Show").start();
            check(new Scanner(child.getInputStream()).nextLine());""",
    ),
    _changing(
        "generated code",
        files={"src/templates/p/Made.java": _GENERATED},
        check="check(Made.ten());",
        plugins=_plugin(
            "org.apache.maven.plugins:maven-antrun-plugin:3.1.0",
            "run",
            "initialize",
            '<target><copy todir="target/made"><fileset dir="src/templates"/></copy></target>',
        )
        + _plugin(
            "org.codehaus.mojo:build-helper-maven-plugin:3.6.0",
            "add-source",
            "generate-sources",
            "<sources><source>target/made</source></sources>",
        ),
        gradle="sourceSets.main.java.srcDir(tasks.register('make', Copy) { from 'src/templates'; into 'build/made' })",
    ),
    _changing(
        "a step of the build runs it",
        files={
            "src/test/java/p/Show.java": _MAIN
            % 'java.nio.file.Files.write(new java.io.File(a[0]).toPath(), ("" + Limit.cap(10)).getBytes());'
        },
        check='check(read("target/shown.txt") + read("build/shown.txt"));',
        plugins=_plugin(
            "org.codehaus.mojo:exec-maven-plugin:3.5.0",
            "java",
            "process-test-classes",
            "<mainClass>p.Show</mainClass><classpathScope>test</classpathScope>"
            "<arguments><argument>${basedir}/target/shown.txt</argument></arguments>",
        ),
        gradle="""test.dependsOn tasks.register('show', JavaExec) {
            classpath = sourceSets.test.runtimeClasspath; mainClass = 'p.Show'; args 'build/shown.txt' }""",
        needs="working folder",
    ),
    _changing(
        "nested test",
        framework="junit5",
        witness="@Nested class In { @Test void caps() throws Exception { verify(); } }",
    ),
    _changing(
        "dynamic test",
        framework="junit5",
        witness="""@TestFactory DynamicTest made() {
            return DynamicTest.dynamicTest("at " + System.nanoTime(), () -> verify()); }""",
    ),
    _changing(
        "cases of one name",
        framework="junit5",
        witness=f"""{_PARAMETERS} void a(int n) throws Exception {{ if (n == 2) verify(); }}
            {_PARAMETERS} void b(int n) {{ Assumptions.assumeTrue(n == 1); }}""",
    ),
    _changing(
        "data provider",
        framework="testng",
        witness="""@DataProvider public Object[][] rows() { return new Object[][] {{new Object()}, {"x"}}; }
            @Test(dataProvider = "rows") public void caps(Object row) throws Exception {
                if ("x".equals(row)) verify(); }""",
    ),
    _changing(
        "JUnit 4 parameters",
        framework="junit4",
        annotations="@org.junit.runner.RunWith(org.junit.runners.Parameterized.class)",
        witness="""@org.junit.runners.Parameterized.Parameters(name = "{0}")
            public static Object[] rows() { return new Object[] {"a(b", "c]"}; }
            @org.junit.runners.Parameterized.Parameter public String row;
            @Test public void caps() throws Exception { if (row.equals("c]")) verify(); }""",
    ),
]


def _script(module):
    (module / "check.sh").write_text("#!/bin/sh\nexit 0\n")
    (module / "check.sh").chmod(0o755)


def _own_path(draft):
    draft.conditions.append(f'new File("").getAbsolutePath().equals("{draft.module}")')


def _outside(draft):
    draft.after.append(lambda _: (draft.top.parent / "licence.txt").write_text("9"))
    draft.conditions.append(f'read("{draft.top.parent}/licence.txt").equals("9")')
    draft.unmet = draft.framework.skip
    draft.readable.append(f"{draft.top.parent}/licence.txt")


def _git(draft):
    draft.conditions.append('new ProcessBuilder("git", "log", "-1").start().waitFor() == 0')


def _on_jdk_8(draft):
    draft.release = 8
    draft.keys["java_home"] = draft.environment["JAVA_HOME"] = str(JDK_8)
    draft.conditions.append('System.getProperty("java.version").startsWith("1.8")')


def _resource(name):
    return f'new Scanner(WitnessTest.class.getResourceAsStream("/{name}")).nextLine().equals("9")'


FILES = [
    _needing("hidden file", 'read(".config/limit").equals("9")', files={".config/limit": "9"}, needs="working folder"),
    _needing("ignored file", 'read("local.txt").equals("9")', files={"local.txt": "9"}, needs="working folder"),
    _needing("resource in target/", _resource("target/limit"), files={"src/test/resources/target/limit": "9"}),
    _needing(
        "system class loader",
        'ClassLoader.getSystemResource("limit.txt") != null',
        files={"src/test/resources/limit.txt": "9"},
        needs="class path",
    ),
    _needing(
        "filtered resource",
        'new File(new Scanner(WitnessTest.class.getResourceAsStream("/where.txt")).nextLine(), "src").isDirectory()',
        files={"src/filtered/where.txt": "${basedir}"},
        maven_build="""<testResources><testResource><directory>src/test/resources</directory></testResource>
            <testResource><directory>src/filtered</directory><filtering>true</filtering></testResource></testResources>""",
        gradle="processTestResources { from('src/filtered') { expand(basedir: projectDir.path) } }",
    ),
    _needing(
        "symbolic link",
        'Files.isSymbolicLink(Paths.get("link"))',
        after=[lambda module: (module / "link").symlink_to("src")],
        needs="working folder",
    ),
    _needing("script", 'new File("check.sh").canExecute()', after=[_script], needs="working folder"),
    _needing(
        "empty folder",
        'new File("out").isDirectory()',
        after=[lambda module: (module / "out").mkdir()],
        needs="working folder",
    ),
    _needing(
        "old file",
        'new File("old.txt").lastModified() == 1000000000000L',
        files={"old.txt": ""},
        after=[lambda module: os.utime(module / "old.txt", (1e9, 1e9))],
        needs="working folder",
    ),
    _needing("temporary file", 'File.createTempFile("limit", null).delete()'),
    Feature("absolute path", _own_path, needs="working folder"),
    Feature("git history", _git),
    Feature("file outside the project", _outside),
    _needing("Latin-1", '"é".length() == 1', encoding="ISO-8859-1", line_end="\r\n"),
]


def _stop_at_a_failure(draft):
    draft.gradle_test += "failFast = true\n"
    if draft.framework.name != "testng":  # Surefire calls a method for this that TestNG 7.11 lacks.
        draft.surefire += "<skipAfterFailureCount>1</skipAfterFailureCount>"


def _option(name, option, condition, **more):
    return _needing(name, condition, jvm=[option], needs="fork", **more)


SETTINGS = [
    _option("time zone", "-Duser.timezone=Asia/Tokyo", 'TimeZone.getDefault().getID().equals("Asia/Tokyo")'),
    _option("locale", "-Duser.language=tr", '!"i".toUpperCase().equals("I")'),
    _option(
        "file encoding",
        "-Dfile.encoding=ISO-8859-1",
        'java.nio.charset.Charset.defaultCharset().name().contains("8859")',
    ),
    _option("small heap", "-Xmx64m", "Runtime.getRuntime().maxMemory() < 70 << 20", claims="heap"),
    _option("large heap", "-Xmx3g", "Runtime.getRuntime().maxMemory() > 2500L << 20", claims="heap"),
    _needing(
        "system property",
        '"a b".equals(System.getProperty("limit"))',
        surefire="<systemPropertyVariables><limit>a b</limit></systemPropertyVariables>",
        gradle_test="systemProperty 'limit', 'a b'",
    ),
    _needing(
        "variable of the build",
        '"9".equals(System.getenv("LIMIT"))',
        surefire="<environmentVariables><LIMIT>9</LIMIT></environmentVariables>",
        gradle_test="environment 'LIMIT', '9'",
        needs="fork",
    ),
    _needing(
        "no assertions",
        "!Limit.class.desiredAssertionStatus()",
        surefire="<enableAssertions>false</enableAssertions>",
        gradle_test="enableAssertions = false",
    ),
    _needing(
        "working folder",
        'new File("java").isDirectory()',
        surefire="<workingDirectory>src/test</workingDirectory>",
        gradle_test="workingDir = 'src/test'",
        claims="working folder",
        needs="fork",
    ),
    _needing(
        "further class path",
        _resource("extra.txt"),
        files={"extra/extra.txt": "9"},
        surefire="<additionalClasspathElements><e>${basedir}/extra</e></additionalClasspathElements>",
        gradle_test="classpath += files('extra')",
    ),
    _needing(
        "parameter names",
        'Limit.class.getMethod("cap", int.class).getParameters()[0].isNamePresent()',
        javac=["-parameters"],
    ),
    Feature("JDK 8", _on_jdk_8, tool="maven", framework="junit4", claims="version"),
    _changing("odd output", conditions=['System.out.printf("%c%c]]>%n", 0xFFFF, 27) != null']),
    _changing(
        "a JVM for each class", surefire="<reuseForks>false</reuseForks>", gradle_test="forkEvery = 1", claims="forks"
    ),
    _changing(
        "two JVMs", surefire="<forkCount>2</forkCount>", gradle_test="maxParallelForks = 2", claims="forks, one order"
    ),
    _changing(
        "no fork",
        tool="maven",
        surefire="<forkCount>0</forkCount>",
        claims="fork, forks, class path, working folder, agent",
    ),
    _changing(
        "own loader", tool="maven", surefire="<useSystemClassLoader>false</useSystemClassLoader>", claims="class path"
    ),
    _changing("report suffix", tool="maven", surefire="<reportNameSuffix>unit</reportNameSuffix>"),
    _changing(
        "no XML reports",
        surefire="<disableXmlReport>true</disableXmlReport>",
        gradle_test="reports.junitXml.required = false",
    ),
    _changing(
        "merged reruns",
        surefire="<rerunFailingTestsCount>2</rerunFailingTestsCount>",
        gradle_test="reports.junitXml.mergeReruns = true",
    ),
    Feature("stop at a failure", _stop_at_a_failure),
    _changing("reverse order", tool="maven", surefire="<runOrder>reversealphabetical</runOrder>"),
    _changing("Surefire 2", tool="maven", framework="junit4", surefire_version="2.22.2", claims="version"),
    _changing(
        "display names",
        framework="junit5",
        annotations='@DisplayName("The limit of p.Room")',
        surefire_version="3.5.4",
        claims="version, annotation",
    ),
    _changing(
        "tests side by side",
        framework="junit5",
        files={"src/test/resources/junit-platform.properties": "junit.jupiter.execution.parallel.enabled=true"},
        claims="one order",
    ),
    _changing(
        "JaCoCo",
        plugins=_plugin("org.jacoco:jacoco-maven-plugin:0.8.13", "prepare-agent", "initialize"),
        gradle="apply plugin: 'jacoco'",
        claims="agent",
    ),
    _changing(
        "witness left out by name",
        surefire="<excludes><exclude>**/Witness*</exclude></excludes>",
        gradle_test="exclude '**/Witness*', '**/Base*'",
        claims="selection",
    ),
    _changing(
        "witness left out by tag",
        framework="junit5",
        annotations=FRAMEWORKS["junit5"].tag,
        surefire="<excludedGroups>slow</excludedGroups>",
        gradle_test="useJUnitPlatform { excludeTags 'slow' }",
        claims="selection, annotation",
    ),
]
