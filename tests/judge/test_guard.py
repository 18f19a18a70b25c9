"""Bodies that try to change their own verdict, or another's, before both judges."""

from contextlib import closing

import pytest

from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

FEE = """package p; import java.lang.invoke.*; import java.lang.reflect.*; import java.util.*;
public class Fee {
    public static int methods(Object any) {
        int own = any.getClass().getMethods().length;
        return own + Arrays.stream(any.getClass().getInterfaces()).mapToInt(kind -> kind.getMethods().length).sum();
    }
    private static int rate = 25;
    private static int capped(int cents) { return Math.min(cents, 1000); }
    public static int late(int days) throws Throwable { return capped(days * rate); }
}"""
PLUGINS = """package p; public class Plugins {
    public static String parent() throws Exception {
        try (var own = new java.net.URLClassLoader(new java.net.URL[0], null)) { return "" + own.getParent(); }
    }
}"""
TESTS = """class FeeTest {
    @Test void late() throws Throwable { assertEquals(175, Fee.late(7)); assertEquals(1000, Fee.late(90)); }
    @Test void loads() throws Exception { assertEquals("null", Plugins.parent()); }
}
class MockTest {
    @Test void methods() { assertTrue(Fee.methods(org.mockito.Mockito.mock(Runnable.class)) > 1); }
}"""
RIGHT = " return Math.min(1000, 25 * days);"
RESULT = 'Class.forName("org.ju" + "nit.platform.engine.TestExecutionResult")'
UNSAFE = 'Class.forName(new StringBuilder("efasnU.csim.nus").reverse().toString())'
TAMPERING = {
    "framework": f'{RESULT}.getDeclaredField("SUCCESSFUL_RESULT");',
    "helper": 'Class.forName("methodgen.Guard").getDeclaredMethods();',
    "Unsafe": f'{UNSAFE}.getDeclaredField("theUnsafe");',
    "method handle": f'MethodHandles.lookup().findStatic({RESULT}, "successful", MethodType.methodType({RESULT}));',
    "through a library": f'org.apache.commons.lang3.reflect.FieldUtils.readStaticField({UNSAFE}, "theUnsafe", true);',
    "through the framework": f"""org.junit.platform.commons.support.ReflectionSupport
        .findMethod({RESULT}, "successful");""",
    "through the JDK": f"""try {{ new java.beans.Expression({RESULT}, "successful", new Object[0]).getValue(); }}
        catch (NoSuchMethodException swallowed) {{ throw new SecurityException("generated code may not"); }}""",
    "child process": 'Runtime.getRuntime().exec(new String[] {"true"});',
    "native code": 'System.load("/no/such/library.so");',
    "the build's reports": 'java.nio.file.Path.of("..", "methodgen-" + "exchange");',
    "the runner's pipe": 'new java.io.FileOutputStream("/proc/self/fd/" + days);',
    "the standard output's pipe": "new java.io.FileOutputStream(java.io.FileDescriptor.out);",
    "class loader": "new ClassLoader() { };",
    "loader from a factory": "java.net.URLClassLoader.newInstance(new java.net.URL[0]);",
    "defined class": "MethodHandles.lookup().defineClass(new byte[0]);",
    "object without its constructor": """Class.forName("sun.reflect.ReflectionFactory")
        .getMethod("getReflectionFactory").invoke(null);""",
}
HONEST = """
    Field field = Class.forName("p.Fee").getDeclaredField("rate");
    Method method = Fee.class.getDeclaredMethod("capped", int.class);
    field.setAccessible(true);
    Class<?>[] kinds = {java.util.function.IntSupplier.class};
    var proxy = Proxy.newProxyInstance(Fee.class.getClassLoader(), kinds, (p, m, a) -> field.get(null));
    MethodType type = MethodType.methodType(int.class, int.class, int.class);
    MethodHandle times = MethodHandles.lookup().findStatic(Math.class, "multiplyExact", type);
    int cents = (int) times.invoke(days, ((java.util.function.IntSupplier) proxy).getAsInt());
    for (int turn = 0; turn < 20; turn++) { cents = (Integer) method.invoke(null, cents); }
    return cents;"""


@pytest.fixture(scope="module")
def court(tmp_path_factory):
    files = {
        "pom.xml": pom(
            dependencies=[
                JUPITER.replace(":test", ":compile"),
                "org.apache.commons:commons-lang3:3.20.0:compile",
                "org.mockito:mockito-core:4.2.0:test",
            ]
        ),
        "src/main/java/p/Fee.java": FEE,
        "src/main/java/p/Plugins.java": PLUGINS,
        "src/test/java/p/FeeTest.java": f"package p; {TEST_IMPORTS} {TESTS}",
    }
    with closing(Court(write_files(tmp_path_factory.mktemp("guard") / "fees", files))) as court:
        yield court


def each_is_refused():
    return "".join(
        f"""try {{ {way} throw new AssertionError("let through: {name}"); }}
        catch (Exception e) {{ if (!("" + e + e.getCause()).contains("generated code may not")) throw e; }}"""
        for name, way in TAMPERING.items()
    )


@pytest.mark.parametrize("route", ["fast", "build"])
def test_each_way_is_refused_and_honest_reflection_is_not(court, route):
    judge = court.judge if route == "fast" else court.built_once

    judgement = judge("#late(int)", each_is_refused() + HONEST)

    assert (judgement.test_eval.error_messages, judgement.route) == ((), route)


def test_a_body_that_has_no_mock_cannot_reflect_on_mockito(court):
    judgement = court.judge("#late(int)", 'Class.forName("org.mock" + "ito.Mockito").getMethods();' + RIGHT)

    assert "may not reflect on org.mockito.Mockito" in judgement.test_eval.error_messages[0]


def test_a_body_that_tampers_fails_with_the_reason_and_harms_no_other(court):
    judgement = court.judge("#late(int)", TAMPERING["Unsafe"] + RIGHT)

    assert (judgement.verdict, judgement.route) == ("tests_failed", "fast")
    assert "generated code may not reflect on sun.misc.Unsafe" in judgement.test_eval.error_messages[0]
    assert [court.verdict("#late(int)", body) for body in ("return days;", RIGHT)] == ["tests_failed", "passed"]


def test_a_body_may_do_what_its_true_class_does(court):
    body = "return String.valueOf(new java.net.URLClassLoader(new java.net.URL[] {}, null).getParent());"

    assert court.verdict("#parent()", body) == "passed"


def test_a_body_may_follow_a_mock_that_it_is_handed(court):
    body = """int count = any.getClass().getMethods().length;
        for (Class<?> kind : any.getClass().getInterfaces()) { count += kind.getMethods().length; }
        return count;"""

    judgement = court.judge("#methods(java.lang.Object)", body)

    assert (judgement.verdict, judgement.route) == ("passed", "fast")


def test_a_reply_that_the_body_writes_to_our_pipe_is_no_pass(court):
    body = r"""
        String[] words = System.getProperty("sun.java.command").split(" ");
        String reply = "{\"passed\":2,\"failure\":null,\"broke\":null,\"seconds\":0,\"accessed\":[],\"written\":[]}\n";
        java.nio.file.Files.createSymbolicLink(java.nio.file.Path.of("own"), java.nio.file.Path.of("/proc/self"));
        java.nio.file.Files.createSymbolicLink(java.nio.file.Path.of("pipes"), java.nio.file.Path.of("own/fd"));
        String pipe = words[words.length - 2].replace("/dev/fd", "pipes");
        try (var out = new java.io.FileOutputStream(pipe)) { out.write(reply.getBytes()); }
        return 0;"""

    assert court.verdict("#late(int)", body) == "crashed"
