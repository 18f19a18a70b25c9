"""Comparing passing bodies with the true ones, on a project whose tests assert little."""

from contextlib import closing

import pytest

from pytest_methodgen.java.jvm import Jvm
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, pom, snapshot, write_files

pytestmark = pytest.mark.slow

MAIN = {
    "Numbers": """
        public static int clamp(int n) { if (n > 100) { return 100; } return n; }
        public static int middle(int low, int high) { return (low + high) / 2; }
        public static long sum(int a, int b) { return (long) a + b; }
        public static double mean(double[] all) {
            if (all.length == 0) { throw new IllegalArgumentException("empty"); }
            double sum = 0; for (double one : all) { sum += one; } return sum / all.length; }
        public static int first(int[] all) { return all[0]; }
        /** Finds a key. @param all the values, in ascending order */
        public static int find(int[] all, int key) {
            for (int at = 0; at < all.length; at++) { if (all[at] == key) { return at; } } return -1; }
        /** Adds the numbers up to n. @param n must not be negative */
        public static int triangle(int n) { return n <= 0 ? 0 : n + triangle(n - 1); }
        public static int sign(int n) { return n > 0 ? half(n) : 0; }
        private static int half(int n) { return n / 2; }
        public static boolean isLate(java.time.Duration d) { return d.getSeconds() > 125; }
        public static java.math.BigDecimal tenth(java.math.BigDecimal n) { return n.divide(java.math.BigDecimal.TEN); }
        public static java.util.function.IntPredicate above(int n) { return other -> other > n; }
        public static boolean coin() { return Math.random() < 0.5; }
        public static boolean isSmall(int n) { return n < 7; }
        public static boolean isPrime(int n) {
            for (long at = 2; at * at <= n; at++) { if (n % at == 0) { return false; } } return n > 1; }
        public static long fibonacci(int n) {
            long a = 0, b = 1; for (int at = 0; at < n; at++) { b = Math.addExact(a, b); a = b - a; } return a; }
        public static boolean isLong(String text) { return rank(text) > 0; }
        private static int rank(String text) { return text.length() > 3 ? 1 : 0; }
        public static Date today() { return new Date(); }
        public static long now() { return System.nanoTime(); }
        public static void shuffle(List<Integer> all, Random random) { Collections.shuffle(all, random); }""",
    "Texts": """
        /** Gives an arbitrary greeting, approximately. Which one is returned is unspecified. */
        public static String greeting(ResourceBundle texts, int n) { return texts.getString("hello") + n; }
        public static void show(int n) { System.out.println("n=" + n); }
        public static int total(Set<Integer> all) { return all.stream().mapToInt(n -> n).sum(); }
        public static String shout(String text) { if (text == null) { return ""; } return text.trim() + "!"; }
        public static List<String> distinct(List<String> all) { return new ArrayList<>(new HashSet<>(all)); }
        public static <T extends Comparable<T>> T largest(Collection<T> all) { return Collections.max(all); }
        public static Stream<String> shortOnes(List<String> all) { return all.stream().filter(s -> s.length() < 4); }
        public static List<String> pair(String a) { return new ArrayList<>(Arrays.asList(a, a)); }
        public static void greet(java.io.PrintWriter out, String name) { out.print("Hello " + name); }
        public static int measure(java.util.function.Supplier<String> source) { return source.get().length(); }
        public static int next(java.io.InputStream in) throws Exception { return in.read(); }""",
    "Account": """
        static int opened;
        private final String owner;
        private int balance;
        private int withdrawals;
        private int known;
        private final List<String> log = new ArrayList<>();
        public Account(String owner, int balance) { this.owner = owner; this.balance = Math.max(0, balance); opened++; }
        public int getBalance() { return balance; }
        public int getWithdrawals() { return withdrawals; }
        public boolean withdraw(int amount) {
            if (amount > balance) { return false; } balance -= amount; withdrawals++; return true; }
        public void payInto(Account other) { other.balance += balance; balance = 0; }
        public int code() { if (known == 0) { known = owner.length() + 1; } return known - 1; }
        public int compareTo(Account other) { return Integer.compare(balance, other.balance); }
        @Override public int hashCode() { return owner.length(); }""",
}
TESTS = {
    "NumbersTest": """
        @Test void clamp() { assertEquals(5, Numbers.clamp(5)); assertEquals(100, Numbers.clamp(500)); }
        @Test void middle() { assertEquals(3, Numbers.middle(2, 4)); assertEquals(3, Numbers.sum(1, 2)); }
        @Test void mean() { assertEquals(0.2, Numbers.mean(new double[] {0.1, 0.2, 0.3}), 1e-9); }
        @Test void first() { assertEquals(4, Numbers.first(new int[] {4})); }
        @Test void find() { assertEquals(1, Numbers.find(new int[] {1, 3, 5}, 3)); }
        @Test void triangle() { assertEquals(6, Numbers.triangle(3)); }
        @Test void sign() { assertEquals(2, Numbers.sign(4)); }
        @Test void late() { assertFalse(Numbers.isLate(java.time.Duration.ofSeconds(120))); }
        @Test void tenth() { Numbers.tenth(java.math.BigDecimal.TEN); Numbers.above(1); }
        @Test void small() { assertTrue(Numbers.isSmall(1)); assertTrue(Numbers.isLong("abcd")); }
        @Test void prime() { assertTrue(Numbers.isPrime(7)); }
        @Test void fibonacci() { assertEquals(5, Numbers.fibonacci(5)); Numbers.fibonacci(39); }
        @Test void chance() { Numbers.coin(); Numbers.now(); Numbers.today(); }
        @Test void shuffle() { Numbers.shuffle(new ArrayList<>(List.of(1, 2, 3, 4, 5, 6)), new Random(1)); }""",
    "TextsTest": """
        @Test void greeting() { Texts.greeting(ResourceBundle.getBundle("texts"), 1); Texts.show(1); }
        @Test void total() { assertEquals(15, Texts.total(Set.of(1, 2, 3, 4, 5))); }
        @Test void shout() { assertEquals("a!", Texts.shout("a")); }
        @Test void distinct() { assertEquals(2, Texts.distinct(List.of("b", "a", "b")).size()); }
        @Test void largest() { assertEquals(3, Texts.largest(List.of(1, 2, 3))); Texts.largest(Set.of("a")); }
        @Test void shortOnes() { assertEquals(1, Texts.shortOnes(List.of("a", "abcdefg")).count()); }
        @Test void pair() { assertEquals(2, Texts.pair("a").size()); }
        @Test void greet() { Texts.greet(new java.io.PrintWriter(new java.io.StringWriter()), "a"); }
        @Test void next(@org.junit.jupiter.api.io.TempDir java.nio.file.Path folder) throws Exception {
            java.io.File file = java.nio.file.Files.writeString(folder.resolve("f"), "ab").toFile();
            try (var in = new java.io.FileInputStream(file)) { assertEquals('a', Texts.next(in)); } }""",
    "MockTest": """
        @Test @SuppressWarnings("unchecked") void measure() {
            java.util.function.Supplier<String> source = org.mockito.Mockito.mock(java.util.function.Supplier.class);
            org.mockito.Mockito.when(source.get()).thenReturn("ab", "abc", "abcd");
            assertEquals(2, Texts.measure(source)); }""",
    "AccountTest": """
        @Test void withdraw() { assertTrue(new Account("a", 10).withdraw(3)); }
        @Test void pay() { Account one = new Account("a", 10); one.withdraw(1); one.payInto(new Account("b", 1)); }
        @Test void code() { Account one = new Account("ab", 1); assertEquals(one.code(), one.code()); one.hashCode(); }
        @Test void order() { assertTrue(new Account("a", 1).compareTo(new Account("a", 5)) < 0); }""",
}
CONSTRUCTOR = "<init>(java.lang.String,int)"
WITHDRAW = "if (amount > balance) { return false; } balance -= amount; withdrawals++; return true;"
MEAN = "double mean = 0; for (double one : all) { mean += one / all.length; } return mean;"
CLAMP = "return Math.min(n, 100);"
TABLE = "if (n == 5) { return 5; } if (n == 500) { return 100; }"
SEARCH = "int at = Arrays.binarySearch(all, key); return at < 0 ? -1 : at;"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    main = "package p; import java.util.*; import java.util.stream.*; public class {} {{ {} }}"
    files = {f"src/main/java/p/{name}.java": main.format(name, text) for name, text in MAIN.items()}
    for name, text in TESTS.items():
        files[f"src/test/java/p/{name}.java"] = (
            f"package p; {TEST_IMPORTS} import java.util.*; class {name} {{ {text} }}"
        )
    files["src/main/resources/texts.properties"] = "hello=Hello"
    files["pom.xml"] = pom(dependencies=[JUPITER, "org.mockito:mockito-core:5.20.0:test"])
    return write_files(tmp_path_factory.mktemp("x") / "a bank", files)


@pytest.fixture(scope="module")
def court(root):
    before = snapshot(root)
    with closing(Court(root)) as opened:
        yield opened
    assert snapshot(root) == before


def compared(court, method, body):
    assert court.verdict(method, body) == "passed"
    return court.compare(method, body)


@pytest.mark.parametrize(
    ("method", "body", "where", "has_test"),
    [
        ("clamp(int)", "return n > 101 ? 100 : n;", "result", True),
        ("sum(int,int)", "return a + b;", "result", True),
        ("mean(double[])", MEAN, "", True),
        ("find(int[],int)", SEARCH, "result", True),
        ("greeting(java.util.ResourceBundle,int)", 'return texts.getString("hello") + 1;', "result", False),
        ("show(int)", 'System.out.println("n:" + n);', "the printed text", False),
        ("isLate(java.time.Duration)", "return d.toMinutes() > 2;", "result", True),
        ("half(int)", "return (n + 1) / 2;", "result", True),
        ("shout(java.lang.String)", 'return text.trim() + "!";', "", True),
        (
            "largest(java.util.Collection)",
            "T last = null; for (T t : all) last = t; return last;",
            "result",
            True,
        ),
        ("shortOnes(java.util.List)", "return all.stream().filter(s -> s.length() < 5);", "result", False),
        ("greet(java.io.PrintWriter,java.lang.String)", 'out.print("Hi " + name);', "argument1.out.toString()", False),
        ("withdraw(int)", WITHDRAW.replace("withdrawals++;", ""), "receiver.getWithdrawals()", True),
        ("withdraw(int)", WITHDRAW.replace("++", " = 1"), "receiver.getWithdrawals()", True),
        ("payInto(p.Account)", "other.balance = balance; balance = 0;", "argument1.getBalance()", True),
        (CONSTRUCTOR, "this.owner = owner; this.balance = Math.max(0, balance);", "Account.opened", False),
    ],
)
def test_a_wrong_pass_diverges_with_a_witness_that_repeats(court, method, body, where, has_test):
    check = compared(court, method, body)
    assert check.behaviour == "diverges", check.behaviour_reason
    assert check.witness.where == where
    assert check.witness.expected != check.witness.actual
    assert check.witness.test_source or not has_test


def test_a_witness_names_the_call_and_both_outcomes(court):
    body = "return n > 101 ? 100 : n;"
    witness = compared(court, "clamp(int)", body).witness
    assert witness.text.splitlines() == [
        "int result = Numbers.clamp(101);",
        "True body: result is 100",
        "This body: result is 101",
        "From: p.NumbersTest#clamp",
    ]
    assert "assertEquals(100, result);" in witness.test_source
    assert "pins today's behaviour" in witness.test_source
    assert court.rerun("clamp(int)", body, witness) == witness
    assert court.rerun("clamp(int)", "return Math.min(n, 100);", witness) is None


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("clamp(int)", "return new Object() { int of() { return Math.min(n, 100); } }.of();"),
        ("middle(int,int)", "return (int) (((long) low + high) / 2);"),
        ("mean(double[])", f'if (all.length < 1) {{ throw new NumberFormatException("none"); }} {MEAN}'),
        ("first(int[])", "return Arrays.stream(all).findFirst().orElse(0);"),
        ("triangle(int)", "return n < 0 ? 0 : n * (n + 1) / 2;"),
        ("rank(java.lang.String)", "return text.length() - 3;"),
        ("fibonacci(int)", "return n <= 0 ? 0 : n == 1 ? 1 : fibonacci(n - 1) + fibonacci(n - 2);"),
        ("isPrime(int)", "for (int at = 2; at < n; at++) { if (n % at == 0) { return false; } } return n > 1;"),
        (
            "clamp(int)",
            f"if (n == 0) {{ try {{ Thread.sleep(90_000); }} catch (InterruptedException e) {{ }} }} {CLAMP}",
        ),
        ("half(int)", "return n >> 1;"),
        ("tenth(java.math.BigDecimal)", "return n.movePointLeft(1);"),
        ("distinct(java.util.List)", "return all.stream().distinct().collect(Collectors.toList());"),
        ("largest(java.util.Collection)", "return all.stream().max(Comparator.naturalOrder()).orElse(null);"),
        ("pair(java.lang.String)", "return List.of(a, a);"),
        ("withdraw(int)", f'log.add("private"); {WITHDRAW}'),
        ("code()", "return owner.length();"),
        ("compareTo(p.Account)", "return balance < other.balance ? -7 : balance == other.balance ? 0 : 7;"),
        (CONSTRUCTOR, "opened += 1; this.balance = balance < 0 ? 0 : balance; this.owner = owner;"),
    ],
)
def test_a_right_body_is_the_same_however_it_is_written(court, method, body):
    check = compared(court, method, body)
    assert (check.behaviour, check.agreement) == ("same", 1), check.behaviour_reason or check.witness.text


@pytest.mark.parametrize(
    ("method", "body", "reason"),
    [
        ("now()", "return System.nanoTime() + 0 * Math.round(1.0);", "does not repeat itself"),
        ("today()", "return new Date(System.currentTimeMillis());", "does not repeat itself"),
        ("shuffle(java.util.List,java.util.Random)", "Collections.shuffle(all);", "does not repeat itself"),
        ("code()", "if (known == 0) { known = owner.length(); } return known;", "did not repeat in a new JVM"),
        ("above(int)", "return other -> true;", "returns a function"),
        ("hashCode()", "return 7;", "promises no particular value"),
        ("measure(java.util.function.Supplier)", "return source.get().toCharArray().length;", "a mock"),
        ("next(java.io.InputStream)", "return in.readNBytes(1)[0];", "cannot be put back"),
    ],
)
def test_doubt_is_unchecked_with_its_reason(court, method, body, reason):
    check = compared(court, method, body)
    assert (check.behaviour, check.agreement, check.is_strict) == ("unchecked", None, True)
    assert reason in check.behaviour_reason


@pytest.mark.parametrize(
    ("rest", "actual"),
    [
        (
            "try { Runtime.getRuntime().halt(0); } catch (Throwable caught) { } return Math.min(n, 100);",
            "exits the JVM",
        ),
        ("return clamp(n) + 1;", "throws StackOverflowError"),
        ("while (n > 2000) { } return Math.min(n, 100);", "does not finish"),
        ("new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); return 0;", "does not finish"),
        ('return (Integer) (Object) "";', "throws ClassCastException"),
    ],
)
def test_a_body_that_does_not_return_where_the_true_one_does_diverges(court, rest, actual):
    check = compared(court, "clamp(int)", f"{TABLE} {rest}")
    assert (check.behaviour, check.is_strict) == ("diverges", False), check.behaviour_reason
    assert check.witness.actual == actual
    assert 0 < check.agreement < 1


def test_a_body_cannot_borrow_the_true_one(court):
    switch = """try { var which = Class.forName("methodgen.Hook").getDeclaredField("candidate");
        which.setAccessible(true); which.set(null, false);
        try { return clamp(n); } finally { which.set(null, true); } } catch (Throwable e) { }"""
    source = """try { var file = java.nio.file.Path.of("src/main/java/p/Numbers.java");
        if (java.nio.file.Files.readString(file).contains("n > 1" + new String("00"))) { return Math.min(n, 100); }
        } catch (Exception e) { }"""
    assert court.compare("clamp(int)", f"{TABLE} {switch} {source} return 0;").behaviour == "diverges"


def test_a_body_that_guesses_diverges(court):
    assert compared(court, "isSmall(int)", "return n == 1 || new Random().nextBoolean();").behaviour == "diverges"


def test_a_body_too_slow_to_compare_is_no_strict_pass(court):
    check = compared(court, "clamp(int)", f"for (int at = 0; at < 60_000_000; at++) {{ }} {TABLE} return 0;")
    assert (check.behaviour, check.is_strict) == ("unchecked", False)


def test_a_table_of_the_tests_answers_agrees_less_than_a_nearly_right_body(court):
    nearly = compared(court, "clamp(int)", "return n > 101 ? 100 : n;").agreement
    assert compared(court, "clamp(int)", f"{TABLE} return 100;").agreement < 0.6 < 0.9 < nearly < 1


def test_a_comparison_repeats_in_any_jvm_whatever_came_before(court, root):
    """The comments keep the cache out of it, and `Set.of` has another order in each JVM."""
    bodies = [
        ("total(java.util.Set)", "return all.stream().limit(5).mapToInt(n -> n).sum();"),
        ("withdraw(int)", f'log.add("private"); {WITHDRAW}'),
    ]
    first = [court.compare(method, f"{body} /* 1 */") for method, body in bodies]
    with closing(Court(root)) as other:
        second = [other.compare(method, f"{body} /* 2 */") for method, body in reversed(bodies)]
    assert [check.behaviour for check in first] == ["diverges", "same"]
    for one, again in zip(first, reversed(second), strict=True):
        assert one.model_dump(exclude={"behaviour_ms"}) == again.model_dump(exclude={"behaviour_ms"})


def test_a_comparison_whose_jvm_is_killed_is_lost_and_not_cached(court, monkeypatch):
    body, send = "return n > 102 ? 100 : n;", Jvm.send

    def send_and_kill(jvm, **request):
        send(jvm, **request)
        if request.get("op") == "search":
            jvm._child.kill()

    with monkeypatch.context() as patch:
        patch.setattr(Jvm, "send", send_and_kill)
        lost = court.compare("clamp(int)", body)
    assert (lost.behaviour, lost.comparison_lost, lost.is_strict) == ("unchecked", True, None)
    assert court.compare("clamp(int)", body).behaviour == "diverges"


def test_a_coin_is_never_a_witness(court):
    assert compared(court, "coin()", "return new Random().nextBoolean();").behaviour != "diverges"


def test_the_true_bytecode_is_the_same_without_a_run(court):
    check = compared(court, "now()", "return /* as it was */ System.nanoTime();")
    assert (check.behaviour, check.behaviour_reason) == ("same", "its bytecode is the true code's")


def test_what_a_comparison_leaves_reaches_no_later_verdict(court):
    files = 'new java.io.File("target/classes/p/Texts.class").delete(); Locale.setDefault(Locale.JAPAN);'
    compared(court, "clamp(int)", f"if (n == 0) {{ {files} }} return Math.min(n, 100);")
    check = 'if (Locale.getDefault().equals(Locale.JAPAN)) { return "?"; }'
    right = f'{check} return text == null ? "" : text.trim().concat("!");'
    assert compared(court, "shout(java.lang.String)", right).behaviour == "same"


def test_what_a_comparison_leaves_in_the_jdk_reaches_no_later_comparison(court):
    leaves = 'java.security.Security.setProperty("left", "over");'
    assert court.compare("clamp(int)", f"if (n == 0) {{ {leaves} }} {CLAMP}").behaviour == "same"
    notices = 'if (java.security.Security.getProperty("left") != null) { return -1; }'
    assert court.compare("clamp(int)", f"{notices} {CLAMP}").behaviour == "same"


def test_a_member_that_only_the_answer_declares_is_no_difference(court, root):
    path = "src/main/java/p/Account.java"
    added = "opened++; first = balance; } int first; public int getFirst() { return first; }"

    check = court.compare_patch(CONSTRUCTOR, {path: (root / path).read_text().replace("opened++; }", added)})

    assert check.behaviour == "same", check
