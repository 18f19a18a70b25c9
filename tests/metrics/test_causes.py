from types import SimpleNamespace

import pytest

from pytest_methodgen.metrics.causes import cause_of, unknown_name
from pytest_methodgen.metrics.recall import is_verbatim
from pytest_methodgen.records import Judgement

TRUTH = "if (item == null) { return 0; } int net = item.netPrice(); return net + shipping;"
NAMES = SimpleNamespace(is_a_class="Collections".__eq__, is_a_method="total".__eq__)


def missing(symbol, location="class Cart"):
    return f"Cart.java:[3,9] cannot find symbol\n  symbol:   {symbol}\n  location: {location}"


def cause(verdict, said="", *, code=None, body="return item.cost();", cut_off=False):
    tests = {"success": False, "error_messages": [f"shop.CartTest.adds[1]: {said}"]}
    judgement = Judgement(verdict=verdict, compile_errors=[said], compile_codes=[code] if code else [], test_eval=tests)
    return cause_of(judgement, body, TRUTH, cut_off=cut_off, names=NAMES)


@pytest.mark.parametrize(
    ("said", "code", "expected"),
    [
        (missing("method cost()"), "cant.resolve.location.args", "invented_name"),
        (f"invalid method reference\n  {missing('method cost()')}", "invalid.mref", "invented_name"),
        (missing("class Money"), "cant.resolve.location", "invented_name"),
        (missing("method total()"), "cant.resolve.location.args", "wrong_use"),
        (missing("variable Collections"), "cant.resolve.location", "missing_import"),
        ("Cart.java:3: error: package Collections does not exist", "doesnt.exist", "missing_import"),
        ("incompatible types: int cannot be converted to String", "prob.found.req", "wrong_use"),
        ("no suitable method found for add(int)", "cant.apply.symbols", "wrong_use"),
        ("unreported exception IOException; must be caught", "unreported.exception.need", "unhandled_exception"),
        ("';' expected", "expected", "syntax_error"),
        ("missing return statement", "missing.ret.stmt", "other_compile_error"),
    ],
)
def test_a_compile_error_has_the_same_cause_by_its_code_and_by_its_wording(said, code, expected):
    assert [cause("compile_error", said, code=own) for own in (f"compiler.err.{code}", None)] == [expected] * 2


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("expected: <3> but was: <4>", "wrong_value"),
        ("should hold the Exception's text ==> expected: <a> but was: <b>", "wrong_value"),
        ("Expected java.lang.IllegalArgumentException to be thrown, but nothing was thrown.", "missing_guard"),
        ('java.lang.NullPointerException: Cannot invoke "Item.cost()" because "item" is null', "missing_guard"),
        ('java.lang.NullPointerException: Cannot invoke "a.B.c()" because "this.later" is null', "wrong_value"),
        ("java.lang.IllegalStateException: closed", "throws"),
        ("Unexpected exception type thrown, expected: <X> but was: <java.lang.StackOverflowError>", "endless"),
    ],
)
def test_a_failing_test_has_a_cause(said, expected):
    assert cause("tests_failed", said) == expected


def test_the_other_verdicts():
    assert [cause(verdict) for verdict in ("malformed", "timed_out", "crashed", "passed", "not_measured")] == [
        *("no_body", "endless", "crash", None, None)
    ]
    assert cause("malformed", cut_off=True) == cause("compile_error", "';' expected", cut_off=True) == "cut_off"
    assert cause("tests_failed", "expected: <3> but was: <4>", cut_off=True) == "wrong_value"
    assert cause("tests_failed", body='throw new UnsupportedOperationException("TODO");') == "no_body"


@pytest.mark.parametrize(("prompt", "shown"), [("int netPrice();", True), ("int netPrices();", False)])
def test_an_unknown_name_is_matched_with_the_true_one(prompt, shown):
    judgement = Judgement(verdict="compile_error", compile_errors=[missing("method getPrice()")])

    found = unknown_name(judgement, "return item.getPrice();", TRUTH + " log(1);", prompt)

    assert (found.name, found.right_name, found.right_name_in_prompt) == ("getPrice", "netPrice", shown)


def test_only_a_long_body_that_the_prompt_lacks_can_be_recalled():
    long = TRUTH * 2

    assert [is_verbatim(body, long, "") for body in (long.replace(" = ", "="), long.replace("net", "n"))] == [
        True,
        False,
    ]
    assert [is_verbatim(TRUTH, TRUTH, ""), is_verbatim(long, long, f"twin() {{ {long} }}")] == [None, None]
