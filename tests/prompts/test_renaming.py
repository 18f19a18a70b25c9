from hypothesis import given, seed, settings
from hypothesis import strategies as st

from pytest_methodgen.prompts.renaming import Renaming

OWN = {"getTotal", "Cart", "items", "MAX_SIZE", "hidden"}
RENAMING = Renaming(OWN, {"getTotal"}, {"theItems", "size"})


def test_code_and_names_in_comments_change_but_prose_and_strings_do_not():
    code = '/** The items of a {@link Cart}; see getTotal. @param items them */ items.size() < MAX_SIZE ? "items" : 0'

    assert RENAMING.forward(code) == (
        "/** The items of a {@link MyCart}; see fetchTotal. @param theItems2 them */ "
        'theItems2.size() < LARGEST_SIZE ? "items" : 0'
    )


def test_a_true_name_fails_only_if_the_prompt_showed_another():
    back = RENAMING.undoing("int fetchTotal(); MyCart")

    assert (
        back('getTotal(); fetchTotal(); hidden(); log("\\tMyCart");')
        == 'fetchTotal(); getTotal(); hidden(); log("\\tCart");'
    )


def test_an_answers_own_names_and_words_stay_apart():
    body = 'int hidden = 1; int theHidden = hidden; log("theHidden");'

    assert RENAMING.undoing("")(body) == body


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*sorted(OWN), "size", "theItems", " ", ".", '"', "//", "\n", "/*", "*/", "#", "(", "\\n"])
    )
)
def test_any_code_comes_back_as_it_was(pieces):
    renamed = RENAMING.forward(code := " ".join(pieces))

    assert [RENAMING.undoing(prompt)(renamed) for prompt in ("", renamed)] == [code, code]
