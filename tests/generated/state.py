"""The kinds of state through which a generated project's third body may be wrong.

That body returns the right value. Whether a test notices it depends on the build's order of classes, which is left to
the build. The true body passes in any order.
"""

from tests.generated.draft import RIGHT, TRUE
from tests.generated.features import Feature

SHARED = """package p;
import java.util.*;
public class Shared {
    public static final Map<String, List<Integer>> SEEN = new HashMap<>();
    public static final ThreadLocal<Integer> LAST = new ThreadLocal<>();
    public static int count;
    static { SEEN.put("all", new ArrayList<>()); }
    static void count(int n) { count = n; }
    static List<Integer> all() { return SEEN.get("all"); }
}
"""
_ROOT_LOGGER = 'java.util.logging.Logger.getLogger("")'
_MARK = 'java.security.Security.setProperty("limit.used", "yes");'


def _state(name, effect, holds, *, true="", then=""):
    """Three test classes check that something `holds`, and `then` do more. The true body starts with `true`."""

    def apply(draft):
        draft.true_body, draft.stateful_body = f"{true} {TRUE}", f"{effect} {RIGHT}"
        test = f"@Test public void holds() throws Exception {{ if (!({holds})) throw new AssertionError(); {then} }}"
        draft.main_files[f"{draft.main}/p/Shared.java"] = SHARED
        for observer in ("AfterTest", "MiddleTest", "ZoneTest"):
            draft.main_files |= draft.test_class(observer, test)

    return Feature(name, apply, needs="one order")


STATES = [
    _state("static through a setter", "Shared.count(n);", "Shared.count == 0"),
    _state("list in a static", "Shared.all().add(n);", 'Shared.SEEN.get("all").isEmpty()'),
    _state("thread-local", "Shared.LAST.set(n);", "Shared.LAST.get() == null"),
    _state(
        "thread's name", 'Thread.currentThread().setName("cap");', '!Thread.currentThread().getName().equals("cap")'
    ),
    _state(
        "default of the JVM",
        "java.util.Locale.setDefault(java.util.Locale.KOREA);",
        "Locale.getDefault() != Locale.KOREA",
    ),
    _state("property", 'System.getProperties().put("left", "");', 'System.getProperty("left") == null'),
    _state("registry of the JDK", f"{_ROOT_LOGGER}.setFilter(record -> true);", f"{_ROOT_LOGGER}.getFilter() == null"),
    _state("file", 'new java.io.File("left").mkdir();', '!new File("left").exists()'),
    _state(
        "fails to set a registry",
        "",
        'Limit.cap(1) == 1 && java.security.Security.getProperty("limit.used") != null',
        true=_MARK,
    ),
    _state("fails to reset", "", "Shared.count == 0", true="Shared.count(0);", then="Shared.count++; Limit.cap(1);"),
    _state("reads what tests leave", "if (Shared.count > 0) { return -1; }", "true", then="Shared.count++;"),
]
