from pytest_methodgen.tasks.literals import hidden_literals, with_changed

CODE = r"""class A {
    int f(int x) {
        // "only a remark" 77
        check(x, "too large: %d\n", "Is shown: ", "Is shown,", " => ", ", ", '~', 's', 0x7F1, 0xFF, x2);
        check(4_711L, 0.25, 100, 255, 1024, 7, 3_65);
        return fail("too large: %d\n");
    }
}"""
SHOWN = "/** Is shown, for 365 days. */"


def test_a_literal_is_hidden_unless_it_is_shown_or_anybody_would_guess_it():
    hidden = hidden_literals({"A.java": CODE}, {"A.java": SHOWN}, "")

    assert hidden == [r'"too large: %d\n"', '"Is shown: "', '" => "', "'~'", "0x7F1", "4_711", "0.25"]


def test_a_round_number_is_hidden_if_it_is_all_that_changes_in_its_line():
    old = {"A.java": "int tries = 3;\nint other = 5;"}
    new = {"A.java": "int tries = 5;\nint other = 5;\nint more = 9;"}

    assert (hidden_literals(new, old, "Try more often"), hidden_literals(new, old, "Try 5 times")) == (["5"], [])


def test_a_new_line_of_a_resource_is_a_literal():
    old, new = {"m.properties": "hi=Hello\n"}, {"m.properties": "hi=Hello\r\nbye=See you\r\n"}

    assert hidden_literals(new, old, "") == ["bye=See you"]
    assert with_changed(new, "bye=See you", "") == {"m.properties": "hi=Hello\r\nolr=Frr lbh\r\n"}


def test_only_the_hidden_part_of_a_literal_is_changed():
    changes = {
        r'"too large: %d\n"': r'"gbb ynetr: %d\n"',
        '"Is shown: "': '"Is shown# "',
        '" => "': '" ## "',
        "'~'": "'#'",
        "4_711": "4_712",
        "0x7F1": "0x7F2",
    }

    for literal, changed in changes.items():
        assert with_changed({"A.java": CODE}, literal, SHOWN) == {"A.java": CODE.replace(literal, changed)}
