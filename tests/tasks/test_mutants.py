from pytest_methodgen.tasks.mutants import mutants


def test_each_mutant_changes_one_operator_constant_or_condition():
    assert sorted(mutants("if (a < b) return 1;", "seed")) == [
        "if (!(a < b)) return 1;",
        "if (a < b) return 2;",
        "if (a <= b) return 1;",
    ]


def test_spacing_does_not_hide_an_operator():
    assert sorted(mutants("if(a<b&&c)return a+b;", "seed")) == [
        "if(!(a<b&&c))return a+b;",
        "if(a<=b&&c)return a+b;",
        "if(a<b&&c)return a-b;",
        "if(a<b||c)return a+b;",
    ]


def test_strings_comments_and_generic_types_are_left_alone():
    assert list(mutants('List<String> all = of("a + 1"); // true - 2\nall.forEach(s -> i++);', "seed")) == []
