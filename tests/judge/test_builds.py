"""Test frameworks, processors, modules, and what only the build tool can do."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.generated.features import JDK_8
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, parent_pom, pom, write_files

pytestmark = pytest.mark.slow

JDK25 = Path(__file__).parents[2] / ".tools/jdk25/lib/jvm"
SUMS = "package p; public class Sums { public static int add(int a, int b) { return a + b; } }"
ADD = "#add(int,int)"
JUPITER_TEST = (
    f"package p; {TEST_IMPORTS} class SumsTest {{ @Test void adds() {{ assertEquals(3, Sums.add(1, 2)); }} }}"
)


def sums(tmp_path, build, test, **more):
    files = {"pom.xml": build, "src/main/java/p/Sums.java": SUMS, "src/test/java/p/SumsTest.java": test}
    return write_files(tmp_path / "sums", files | more)


def verdicts(court, method=ADD, bodies=("return b + a;", "return a - b;", "return c;")):
    return [(judgement.verdict, judgement.route) for judgement in (court.judge(method, body) for body in bodies)]


ALL_FAST = [("passed", "fast"), ("tests_failed", "fast"), ("compile_error", "fast")]
JUNIT4 = """package p;
import org.junit.*; import org.junit.runner.*; import org.junit.runners.*; import static org.mockito.Mockito.*;
@RunWith(Parameterized.class) public class SumsTest {
    @Parameterized.Parameters(name = "{0} and one") public static Object[] numbers() { return new Object[] {1, 2}; }
    @Parameterized.Parameter public int number;
    @Test public void adds() {
        java.util.function.IntConsumer sink = mock();
        sink.accept(Sums.add(number, 1));
        verify(sink).accept(number + 1);
    }
    @Test public void isRedForOne() { Assert.assertEquals(2, number); }
}"""
TESTNG = """package p;
import org.testng.annotations.*;
public class SumsTest {
    @DataProvider public Object[][] pairs() { return new Object[][] {{1, 2, 3}, {2, 2, 4}}; }
    @Test(dataProvider = "pairs")
    public void adds(int a, int b, int sum) { org.testng.Assert.assertEquals(Sums.add(a, b), sum); }
}"""


@pytest.mark.parametrize(
    ("dependencies", "test"),
    [
        pytest.param(
            ["junit:junit:4.13.2:test", "org.mockito:mockito-core:5.20.0:test"], JUNIT4, id="JUnit 4, Mockito"
        ),
        pytest.param(["org.junit.jupiter:junit-jupiter-api:6.0.1:test"], JUPITER_TEST, id="JUnit 6, API only"),
        pytest.param(["org.testng:testng:7.11.0:test"], TESTNG, id="TestNG"),
    ],
)
def test_each_framework_takes_the_fast_route(tmp_path, dependencies, test):
    with closing(Court(sums(tmp_path, pom(dependencies=dependencies), test))) as court:
        assert verdicts(court) == ALL_FAST
        assert court.preparation.coverage.ratio(court.method(ADD)) == 1


@pytest.mark.parametrize("java_home", [None, JDK25], ids=["default JDK", "JDK 25"])
def test_lombok_compiles_as_in_the_build(tmp_path, java_home):
    processor = (
        "<path><groupId>org.projectlombok</groupId><artifactId>lombok</artifactId><version>1.18.42</version></path>"
    )
    build = pom(
        dependencies=(JUPITER, "org.projectlombok:lombok:1.18.42:provided"),
        compiler=f"<annotationProcessorPaths>{processor}</annotationProcessorPaths>",
    )
    box = "package p; @lombok.Value class Box { int size; int twice() { return 2 * getSize(); } }"
    test = JUPITER_TEST.replace("Sums.add(1, 2)", "new Box(1).twice() + 1")
    root = sums(tmp_path, build, test, **{"src/main/java/p/Box.java": box})
    bodies = ("lombok.val one = getSize(); return one + one;", "return getSize();", "setSize(1); return 2;")

    with closing(Court(root, project={"java_home": java_home})) as court:
        assert verdicts(court, "#twice()", bodies) == ALL_FAST


@pytest.mark.parametrize("judge", ["fast", "build"])
def test_code_in_one_module_is_judged_by_another_beside_a_broken_one(tmp_path, judge):
    files = {
        "pom.xml": parent_pom("broken", "core", "checks"),
        "broken/pom.xml": pom("broken"),
        "broken/src/main/java/Broken.java": "class Broken { Missing field; }",
        "core/pom.xml": pom("core", dependencies=()),
        "core/src/main/java/p/Sums.java": SUMS.replace("{ public", "{ private static class Carry { } public"),
        "core/src/main/java/module-info.java": "module core { exports p; }",
        "checks/pom.xml": pom("checks", dependencies=(JUPITER, "org.example:core:1:compile")),
        "checks/src/main/java/module-info.java": "module checks { requires core; }",
        "checks/src/main/java/q/Marker.java": "package q; class Marker { }",
        "checks/src/test/java/q/SumsTest.java": JUPITER_TEST.replace("package p;", "package q; import p.Sums;"),
    }
    bodies = ("return b + a;", "return a - b;", "return java.sql.Types.INTEGER;")  # the module does not read java.sql

    with closing(Court(write_files(tmp_path / "modules", files), judge=judge)) as court:
        assert verdicts(court, bodies=bodies) == [(verdict, judge) for verdict, _ in ALL_FAST]
        assert sum(": broken (log" in line for line in court.said) == 1
        without_the_private_class = court.judge_patch(ADD, {"core/src/main/java/p/Sums.java": SUMS})
        assert (without_the_private_class.verdict, without_the_private_class.route) == ("passed", judge)


def test_classes_that_coverage_cannot_see_into_still_count(tmp_path):
    """One calls the method in a JVM of its own. The other needs the real system class loader, and so the build."""
    forked = f"""package p; {TEST_IMPORTS}
        class ForkedTest {{
            public static void main(String[] args) {{ System.exit(Sums.add(5, 2)); }}
            @Test void adds() throws Exception {{
                String java = System.getProperty("java.home") + "/bin/java";
                var fork = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "p.ForkedTest");
                assertEquals(7, fork.start().waitFor());
            }}
        }}"""
    loaded = f"""package p; {TEST_IMPORTS}
        class LoadedTest {{
            @Test void adds() throws Exception {{
                Class<?> sums = ClassLoader.getSystemClassLoader().loadClass("p.Sums");
                assertEquals(10, sums.getMethod("add", int.class, int.class).invoke(null, 9, 1));
            }}
        }}"""
    root = sums(
        tmp_path,
        pom(),
        JUPITER_TEST,
        **{"src/test/java/p/ForkedTest.java": forked, "src/test/java/p/LoadedTest.java": loaded},
    )
    bodies = ("return b + a;", "return a == 5 ? 0 : a + b;", "return a == 9 ? 0 : a + b;")

    with closing(Court(root)) as court:
        assert verdicts(court, bodies=bodies) == [
            ("passed", "build"),
            ("tests_failed", "fast"),
            ("tests_failed", "build"),
        ]
        assert sum("Only the build tool can run" in line and "p.LoadedTest" in line for line in court.said) == 1


def test_a_build_that_rewrites_classes_judges_them_itself(tmp_path):
    rewrite = """<plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>
        <version>0.8.16</version>
        <executions><execution><goals><goal>instrument</goal></goals></execution></executions></plugin>"""
    build = pom(plugins=rewrite).replace(
        "</dependencies>",
        "<dependency><groupId>org.jacoco</groupId><artifactId>org.jacoco.agent</artifactId><version>0.8.16</version>"
        "<classifier>runtime</classifier></dependency></dependencies>",
    )

    with closing(Court(sums(tmp_path, build, JUPITER_TEST))) as court:
        judgement = court.judge(ADD, "return b + a;")

    assert (judgement.verdict, judgement.route) == ("passed", "build")
    assert "Sums.class is not what javac makes" in judgement.warnings[0]


def test_a_class_that_passes_once_per_jvm_is_neither_flaky_nor_held_against_a_right_body(tmp_path):
    """Like a JDBC driver, an MBean outlives its class loader. The slower class is the first in its JVM."""

    def once(name, pause, a):
        return f"""package p; {TEST_IMPORTS}
            class {name} {{ @Test void adds() throws Exception {{
                java.lang.management.ManagementFactory.getPlatformMBeanServer().registerMBean(
                    new javax.management.timer.Timer(), new javax.management.ObjectName("p:type=Shared{name[0]}"));
                Thread.sleep({pause});
                assertEquals({a + 1}, Sums.add({a}, 1));
            }} }}"""

    root = sums(
        tmp_path, pom(), once("SumsTest", 200, 5), **{"src/test/java/p/OtherTest.java": once("OtherTest", 0, 9)}
    )
    bodies = ("return b + a;", "return a + b + 0;", "return a == 9 ? 0 : a + b;", "return 0 + a + b;")

    with closing(Court(root)) as court:
        assert court.preparation.baseline.flaky == ()
        assert verdicts(court, bodies=bodies) == [ALL_FAST[0], ALL_FAST[0], ALL_FAST[1], ALL_FAST[0]]


def test_classes_share_no_state_where_the_build_forks_for_each(tmp_path):
    source = SUMS.replace("{ public static", "{ static int calls; public static")
    other = JUPITER_TEST.replace("SumsTest", "OtherTest")
    files = {"src/main/java/p/Sums.java": source, "src/test/java/p/OtherTest.java": other}
    root = sums(tmp_path, pom(surefire="<reuseForks>false</reuseForks>"), JUPITER_TEST, **files)

    with closing(Court(root)) as court:
        assert verdicts(court, bodies=["return a + b + calls++;"]) == [("passed", "fast")]


def test_jdk_8_with_error_prone_as_its_compiler_and_old_libraries_takes_the_fast_route(tmp_path):
    checker = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>".format(*jar)
        for jar in (
            ("org.codehaus.plexus", "plexus-compiler-javac-errorprone", "2.8.2"),
            ("com.google.errorprone", "error_prone_core", "2.3.1"),
        )
    )
    build = pom(
        dependencies=[
            "junit:junit:4.12:test",
            "org.mockito:mockito-core:1.10.19:test",
            "com.google.jimfs:jimfs:1.1:test",
        ],
        compiler="<compilerId>javac-with-errorprone</compilerId><forceJavacCompilerUse>true</forceJavacCompilerUse>",
    )
    build = build.replace("3.13.0</version>", f"3.12.1</version><dependencies>{checker}</dependencies>")
    files = {
        "pom.xml": build.replace("<maven.compiler.release>17</maven.compiler.release>", ""),
        "src/main/java/p/Old.java": "package p; class Old { static int cap(int n) { return Math.min(n, 9); } }",
        "src/test/java/p/OldTest.java": """package p; public class OldTest { @org.junit.Test public void caps() {
            org.junit.Assert.assertNotNull(org.mockito.Mockito.mock(Old.class));
            org.junit.Assert.assertNotNull(com.google.common.jimfs.Jimfs.newFileSystem());
            org.junit.Assert.assertEquals(9, Old.cap(10));
        } }""",
    }
    bodies = ("return n > 9 ? 9 : n;", "return n;", "n = n; return 9;", "return java.util.List.of(9).get(0);")

    with closing(Court(write_files(tmp_path / "old", files), project={"java_home": JDK_8})) as court:
        judgements = [court.judge("#cap(int)", body) for body in bodies]

    assert [one.verdict for one in judgements] == ["passed", "tests_failed", "compile_error", "compile_error"]
    assert {(one.route, one.warnings) for one in judgements} == {("fast", ())}
    assert "SelfAssignment" in judgements[2].compile_errors[0]


def test_under_gradle_cucumber_takes_the_fast_route_and_a_check_after_the_tests_counts(tmp_path):
    common = f"""plugins {{ id 'java' }}
        repositories {{ mavenCentral() }}
        dependencies {{
            testImplementation '{JUPITER.removesuffix(":test")}'
            testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
        }}
        test {{ useJUnitPlatform() }}\n"""
    cucumber = """dependencies { testImplementation 'org.junit.platform:junit-platform-suite',
        'io.cucumber:cucumber-java:7.34.8', 'io.cucumber:cucumber-junit-platform-engine:7.34.8' }"""
    files = {
        "settings.gradle": "include 'told', 'checked'",
        "told/build.gradle": common + cucumber,
        "told/src/main/java/p/Half.java": "package p; public class Half { static int half(int n) { return n / 2; } }",
        "told/src/test/java/p/StoriesTest.java": """package p; import org.junit.platform.suite.api.*;
            @Suite @IncludeEngines("cucumber") @SelectPackages("p") @ConfigurationParameter(key = "cucumber.glue",
            value = "p") public class StoriesTest { }""",
        "told/src/test/java/p/Steps.java": f"""package p; {TEST_IMPORTS} public class Steps {{
            @io.cucumber.java.en.Then("half of {{int}} is {{int}}")
            public void is(int n, int half) {{ assertEquals(half, Half.half(n)); }} }}""",
        "told/src/test/resources/p/half.feature": "Feature: Halves\nScenario: One\nThen half of 2 is 1\n"
        "Scenario Outline: More\nThen half of <n> is <half>\nExamples:\n| n | half |\n| 8 | 4 |\n",
        "checked/build.gradle": f"{common}test.doLast {{ assert !file('litter').exists() }}",
        "checked/src/main/java/q/One.java": "package q; class One { static int one() { return 1; } }",
        "checked/src/test/java/q/OneTest.java": f"""package q; {TEST_IMPORTS}
            class OneTest {{ @Test void a() {{ assertEquals(1, One.one()); }} }}""",
    }
    bodies = [
        ("#half(int)", "return n >> 1;"),
        ("#half(int)", "return n - 1;"),
        ("#one()", 'new java.io.File("litter").mkdir(); return 1;'),
    ]
    with closing(Court(write_files(tmp_path / "stories", files))) as court:
        judged = [(one.verdict, one.route) for one in (court.judge(*body) for body in bodies)]

    assert judged == [("passed", "fast"), ("tests_failed", "fast"), ("tests_failed", "build")]
