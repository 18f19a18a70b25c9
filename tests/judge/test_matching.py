import pytest

from pytest_methodgen.judge.fast.matching import Matcher
from pytest_methodgen.judge.junit_xml import Case, ClassResult, read_reports


def ours(method, status="SUCCESSFUL", *, number=None, owner="T"):
    names = [f"{method}(int)[{number}]", f"[{number}] x"] if number else [f"{method}()", f"shown {method}"]
    return {
        "id": f"{owner}{method}{number or ''}",
        "unit": f"{owner}{method}",
        "owner": owner,
        "method": method,
        "names": names,
        "status": status,
    }


def green_ids(reported, tests):
    cases = [
        Case(owner=label.partition(".")[0], name=label.partition(".")[2], status=s) for label, s in reported.items()
    ]
    matcher = Matcher(ClassResult(suite=".", name="T", cases=cases, seconds=0))
    return matcher.green_ids(tests, {label for label, status in reported.items() if status != "passed"})


@pytest.mark.parametrize(
    "names", [("T.a", "T.p(int)[1]", "T.p(int)[2]"), ("T.shown a", "T.[1] x", "T.[2] x")], ids=["Surefire", "Gradle"]
)
def test_a_test_that_is_red_in_the_build_stays_out_though_it_passes_alone(names):
    reported = dict(zip(names, ("passed", "passed", "failed"), strict=True))

    assert green_ids(reported, [ours("a"), ours("p", number=1), ours("p", number=2)]) == {"Ta", "Tp1"}


def test_a_test_that_the_build_does_not_select_stays_out():
    assert green_ids({"T.a": "passed"}, [ours("a"), ours("b")]) == {"Ta"}


def test_an_extra_pass_cannot_stand_in_for_a_green_test_that_fails_alone():
    assert green_ids({"T.a": "passed"}, [ours("a", "FAILED"), ours("b")]) is None


def test_nested_classes_keep_their_namesakes_apart():
    assert green_ids({"T.a": "failed", "T$N.a": "passed"}, [ours("a"), ours("a", owner="T$N")]) == {"T$Na"}


def test_a_report_cut_short_keeps_its_finished_cases_under_stable_names(tmp_path):
    case = '<testcase classname="A shown name" name="[1] java.lang.Object@1f2e3d" time="1,000.5"><skipped/></testcase>'
    (tmp_path / "TEST-p.T#24N.xml").write_text(f"<testsuite>{case}<testcase nam")

    (result,) = read_reports(".", tmp_path, may_be_cut_short=True)

    assert (result.name, result.seconds) == ("p.T", 1000.5)
    assert result.cases == (Case(owner="p.T$N", name="[1] java.lang.Object", status="skipped", seconds=1000.5),)
