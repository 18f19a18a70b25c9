"""Builds on which a test is easily lost, or a method runs where coverage does not see it."""

import subprocess
from contextlib import closing

import pytest

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.judging import ProjectJudge
from pytest_methodgen.tasks.sampled import SampledMethod
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, parent_pom, pom, snapshot, write_files

pytestmark = pytest.mark.slow

PARAMETERS = "org.junit.jupiter.params"
IMPORTS = f"package p; {TEST_IMPORTS} import {PARAMETERS}.*; import {PARAMETERS}.provider.*; import java.nio.file.*;"
LIMITS = """package p;
import java.util.*;
public class Limits {
    public static int shared(int n) { return Math.min(n, 9); }
    public static int printed(int n) { return Math.min(n, 9); }
    public static int twins(int n) { return Math.min(n, 9); }
    public static int skipped(int n) { return Math.min(n, 9); }
    public static List<Integer> sizes() { return List.of(1, 2, 3); }
}"""
RIGHT, WRONG = "return n > 9 ? 9 : n;", "return n;"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def by_both(court, method, body):
    """The fast judge's verdict and route, and the verdict of one whole build."""
    fast, build = court.judge(method, body), court.built_once(method, body)
    return fast.verdict, fast.route, build.verdict


PASSES, FAILS = ("passed", "fast", "passed"), ("tests_failed", "fast", "tests_failed")


@pytest.fixture(scope="module")
def maven(tmp_path_factory):
    """A build in a subfolder of a linked work tree, whose JVM starts with more heap than our own limit."""
    clone = tmp_path_factory.mktemp("unseen") / "clone"
    tests = """@TestMethodOrder(MethodOrderer.MethodName.class) class LimitsTest {
        @Test void a() { System.out.println(Character.MAX_VALUE); assertEquals(1, Limits.printed(1)); }
        @Test void b() { assertEquals(9, Limits.printed(10)); }
        @Test void c() throws Exception {
            assertEquals(Files.readString(Path.of("../data/limit.txt")), "" + Limits.shared(10));
            assertTrue(Files.readString(Path.of("../.git/HEAD")).contains("linked"));
        }
        @Test void d() { assertEquals(3, Limits.sizes().size()); }
        @ParameterizedTest @MethodSource("p.Limits#sizes") void e(int size) { Assumptions.assumeTrue(size != 2); }
    }"""
    files = {
        "java/pom.xml": pom(surefire="<argLine>@{heap}</argLine>").replace(
            "<properties>", "<properties><heap>-Xms2100m</heap>"
        ),
        "java/src/main/java/p/Limits.java": LIMITS,
        "java/src/test/java/p/LimitsTest.java": IMPORTS + tests,
        "data/limit.txt": "9",
    }
    write_files(clone, files)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["worktree", "add", "../linked"]):
        git(clone, *arguments)
    before = snapshot(clone.parent)
    with closing(Court(clone.parent / "linked/java")) as court:
        yield court
    assert snapshot(clone.parent) == before


def test_every_test_of_a_build_in_a_subfolder_is_green(maven):
    baseline = maven.preparation.baseline
    assert ([green.count for green in baseline.classes], baseline.red, baseline.build_only) == ([6], (), [])


@pytest.mark.parametrize("method", ["#shared(int)", "#printed(int)"])
def test_a_test_that_reads_beside_the_build_or_follows_odd_output_still_counts(maven, method):
    assert maven.verdict(method, RIGHT) == "passed"
    assert by_both(maven, method, WRONG) == FAILS


def test_a_body_may_move_the_case_that_is_skipped_but_not_add_one(maven):
    assert by_both(maven, "#sizes()", "return List.of(2, 3, 1);") == PASSES
    assert by_both(maven, "#sizes()", "return List.of(2, 2, 1);") == FAILS


def test_gradles_cases_of_one_name_are_told_apart(tmp_path):
    def parameterized(name, check):
        return f"@ParameterizedTest @ValueSource(ints = {{1, 10}}) void {name}(int n) {{ {check} }}"

    skipping = parameterized("a", "assertTrue(Limits.skipped(n) < 10);")
    skipping += parameterized("b", "Assumptions.assumeTrue(n < 9);")
    red = parameterized("a", "assertTrue(Limits.twins(n) < 10);") + parameterized("b", "assertTrue(n < 9);")
    build = f"""plugins {{ id 'java' }}
        repositories {{ mavenCentral() }}
        dependencies {{
            testImplementation '{JUPITER.removesuffix(":test")}'
            testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
        }}
        test {{ useJUnitPlatform() }}"""
    files = {
        "build.gradle": build,
        "settings.gradle": "",
        "src/main/java/p/Limits.java": LIMITS,
        "src/test/java/p/SkippingTest.java": f"{IMPORTS} class SkippingTest {{ {skipping} }}",
        "src/test/java/p/RedTest.java": f"{IMPORTS} class RedTest {{ {red} }}",
    }
    with closing(Court(write_files(tmp_path / "limits", files))) as court:
        assert by_both(court, "#twins(int)", RIGHT) == PASSES
        assert by_both(court, "#skipped(int)", WRONG) == FAILS
        assert court.verdict("#twins(int)", WRONG) == "tests_failed"
        assert by_both(court, "#twins(int)", "return missing;") == ("compile_error", "fast", "compile_error")


def test_a_method_that_a_processor_runs_is_judged_by_the_build(tmp_path):
    processor = """package p; import java.util.*;
    import javax.annotation.processing.*; import javax.lang.model.element.*;
    @SupportedAnnotationTypes("*") public class Writer extends AbstractProcessor {
        boolean done;
        public boolean process(Set<? extends TypeElement> kinds, RoundEnvironment round) {
            if (done || processingEnv.getElementUtils().getTypeElement("p.LimitTest") == null) { return false; }
            done = true;
            try (var out = processingEnv.getFiler().createSourceFile("p.Limit").openWriter()) {
                out.write("package p; class Limit { static int of() { return " + Limits.shared(10) + "; } }");
            } catch (java.io.IOException e) { throw new IllegalStateException(e); }
            return false;
        }
    }"""
    own_test = "class LimitsTest { @Test void a() { assertEquals(1, Limits.shared(1)); } }"
    files = {
        "pom.xml": parent_pom("base", "writer", "app"),
        "base/pom.xml": pom("base"),
        "base/src/main/java/p/Limits.java": LIMITS,
        "base/src/test/java/p/LimitsTest.java": IMPORTS + own_test,
        "writer/pom.xml": pom("writer", dependencies=["org.example:base:1:compile"], compiler="<proc>none</proc>"),
        "writer/src/main/java/p/Writer.java": processor,
        "writer/src/main/resources/META-INF/services/javax.annotation.processing.Processor": "p.Writer",
        "app/pom.xml": pom("app", dependencies=[JUPITER, "org.example:writer:1:test"], compiler="<proc>full</proc>"),
        "app/src/test/java/p/LimitTest.java": IMPORTS
        + "class LimitTest { @Test void a() { assertEquals(9, Limit.of()); } }",
    }
    with closing(Court(write_files(tmp_path / "limits", files))) as court:
        judgements = [court.judge("#shared(int)", body) for body in (RIGHT, WRONG)]
    assert [(one.verdict, one.route) for one in judgements] == [("passed", "build"), ("tests_failed", "build")]


@pytest.fixture(scope="module")
def bystanders(tmp_path_factory):
    """A project whose later test classes notice a body without running it, or without being green."""
    counter = """package p; import java.util.*; public class Counter {
        public static int depth;
        public static int twice(int n) { depth++; try { return 2 * n; } finally { depth--; } }
        public static int half(int n) { return n / 2; }
        public static String day(long time) { return new java.sql.Date(time).toString(); }
    }"""
    tests = {
        "ATest": """assertEquals(9, Limits.shared(10)); assertEquals(2, Counter.twice(Counter.half(2)));
            assertEquals(10, Counter.day(0).length());""",
        "IdleTest": 'assertEquals(0, Counter.depth); assertNull(System.getProperty("left"));',
        "ShapeTest": "assertEquals(3, Counter.class.getDeclaredMethods().length); assertNotNull(new Limits());",
        "SizeTest": "java.util.Optional.of(Counter.class).map(Class::getDeclaredMethods).get();",
        "SkippedTest": "Assumptions.assumeTrue(Limits.shared(50) > 9); fail();",
    }
    files = {
        f"src/test/java/p/{n}.java": f"{IMPORTS} class {n} {{ @Test void a() {{ {t} }} }}" for n, t in tests.items()
    }
    files |= {"src/main/java/p/Limits.java": LIMITS, "src/main/java/p/Counter.java": counter}
    files["pom.xml"] = pom(surefire="<runOrder>alphabetical</runOrder>")
    with closing(Court(write_files(tmp_path_factory.mktemp("bystanders") / "limits", files))) as court:
        yield court


def test_a_skipped_class_that_a_body_wakes_counts(bystanders):
    assert bystanders.judge("#shared(int)", RIGHT).model_dump(include={"verdict", "route"}) == {
        "verdict": "passed",
        "route": "fast",
    }
    assert by_both(bystanders, "#shared(int)", "return n == 10 ? 9 : n;") == FAILS


@pytest.mark.parametrize(
    ("method", "body", "test"),
    [
        ("#twice(int)", "depth++; return 2 * n;", "p.IdleTest.a"),
        ("#half(int)", 'System.setProperty("left", ""); return n / 2;', "p.IdleTest.a"),
        ("#half(int)", "return Optional.of(n).map(m -> m / 2).get();", "p.ShapeTest.a"),
    ],
    ids=["static field", "system property", "lambda"],
)
def test_a_class_that_does_not_run_the_method_can_fail_it(bystanders, method, body, test):
    assert bystanders.judge(method, body).test_eval.failed_test_names == (test,)


def test_a_class_that_lists_methods_runs_only_for_a_class_that_it_may_list(bystanders):
    def readers(method):
        return [name for _, name in bystanders.preparation.coverage.covering(bystanders.method(method)).readers]

    assert (readers("#half(int)"), readers("#shared(int)")) == (["p.ShapeTest", "p.SizeTest"], [])


@pytest.mark.parametrize(("name", "verdict"), [("java.sql.Date", "passed"), ("no.such.Date", "tests_failed")])
def test_an_import_wins_over_the_files_wildcard_unless_it_does_not_compile(bystanders, name, verdict):
    experiment, method = bystanders.experiment, bystanders.method("#day(long)")
    outline = bystanders.preparation.extraction.outline(method)
    sampled = SampledMethod(task_id="", method=method, body="", outline=outline, tested=True)
    answer = Answer.of_body(sampled.task(experiment.project), 'return "" + new Date(time);', [name])

    judge = ProjectJudge(experiment, bystanders.preparation.baseline, Accepted())

    assert judge.judge(sampled, answer, verdict_only=True).verdict == verdict
