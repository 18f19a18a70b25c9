import pytest

from pytest_methodgen.project.task_ids import ids_of, names_task

TASK, METHOD = "shop/Cart.init-0123456789ab", "com.x.Cart#<init>(int)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TASK, True),
        (" Cart.init-0123456789ab-rag_api ", True),
        ("runs/my.yaml::test_method[shop/Cart.init-0123456789ab-rag_api]", True),
        (f"test_method[{ids_of(TASK, METHOD)[1]}-rag_api]", True),
        ("Cart#<init>", True),
        ("", True),
        ("bank/Cart.init-0123456789ab", False),
        ("Cart.init-ba9876543210", False),
        ("Cart#add", False),
    ],
)
def test_a_task_is_known_by_each_of_its_ids(text, expected):
    assert names_task(text, TASK, METHOD) == expected


def test_the_short_id_is_the_one_that_release_1018515_showed():
    assert ids_of("Rules.strength-0123456789ab", "login.Rules#strength(java.lang.String)")[1] == "Rules.strength-3e86c8"
