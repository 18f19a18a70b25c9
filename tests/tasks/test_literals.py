from pytest_methodgen.tasks.literals import hidden_literals, with_changed

CODE = r"""class A {
    int f(int x) {
        // "only a remark" 77
        check(x, "too large: %d\n", "Is shown: ", ", ", 'c', 0x7F1, x2, 4711L, 0.25, 100, 255, 1024, 7, 365);
        return fail("too large: %d\n");
    }
}"""


def test_a_literal_is_hidden_unless_it_is_shown_or_anybody_would_guess_it():
    assert hidden_literals({"A": CODE}, "/** Is shown, for 365 days. */") == [r'"too large: %d\n"', "4711", "0.25"]


def test_a_changed_literal_keeps_only_its_escapes_and_placeholders():
    assert with_changed({"A": CODE}, r'"too large: %d\n"') == {"A": CODE.replace("too large", "gbb ynetr")}
    assert with_changed({"A": CODE}, "4711") == {"A": CODE.replace("4711", "4712")}
