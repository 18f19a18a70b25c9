from pytest_methodgen.tasks.declarations import new_declarations

OLD = """package p;
public class Cart {
    enum State { OPEN }
    public int size() { return 1; }
    int count() { return 1; }
}
"""
NEW = """package p;
/** Old Javadoc is no news. */
public class Cart {
    public static final int LIMIT = 12;
    public static final Object SECRET = compute(7);
    enum State { OPEN, PAID("x") { void f() { } }, LOST }
    public int size() { return 2; }
    public int count() { return 2; }
    /** Splits. */
    public Part split(int at) { return hidden(at); }
    public void unused() { }
    private Part hidden(int at) { return null; }
}
"""
PART = (
    "package p;\npublic record Part(int at) {\n    int twice() { return 2 * at; }\n    int other() { return 0; }\n}\n"
)


def test_only_what_tests_use_and_the_parent_lacks_is_declared():
    used = {"Cart", "LIMIT", "SECRET", "PAID", "OPEN", "size", "count", "split", "hidden", "twice"}

    found = new_declarations({"Cart": OLD}, {"Cart": NEW, "Part": PART, "Inner": "class Inner { int size; }"}, used)

    assert {path: " ".join(text.split()) for path, text in found.items()} == {
        "Cart": "package p; public class Cart { public static final int LIMIT = 12; public static final Object SECRET; "
        "enum State { PAID; } public int count(); /** Splits. */ public Part split(int at); }",
        "Part": "package p; public record Part(int at) { int twice(); }",
    }
