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
        'enum State { PAID("x"); } public int count(); /** Splits. */ public Part split(int at); }',
        "Part": "package p; public record Part(int at) { int twice(); }",
    }


def test_a_new_type_shows_what_a_test_can_use_without_naming_it():
    new = {
        "Hook": "interface Hook { void run(int at); default void other() { } }",
        "Tag": "@interface Tag { String value(); }",
        "Mode": "enum Mode { FAST(1), SLOW(2) }",
    }

    found = new_declarations({}, new, {"Hook", "Tag", "Mode", "FAST"})

    assert [" ".join(text.split()) for text in found.values()] == [
        "interface Hook { void run(int at); }",
        "@interface Tag { String value(); }",
        "enum Mode { FAST(1), SLOW(2); }",
    ]
