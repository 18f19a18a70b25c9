import json

import pytest

from pytest_methodgen.errors import ConfigError, ModelError
from tests.llm.asking import request


@pytest.fixture
def replay(tmp_path, open_model):
    def open_(*rows, encoding="utf-8", **keys):
        lines = [row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in rows]
        (tmp_path / "rows.jsonl").write_bytes("\r\n".join(lines).encode(encoding))
        return open_model(replay_file=tmp_path / "rows.jsonl", **keys)

    return open_


def row(completion, **keys):
    return {"method_id": "A#a()", "completion": completion, **keys}


def text(model, **keys):
    return model.generate(request(method_id="A#a()", **keys)).text


def test_rows_are_generations_in_order_and_a_modes_own_rows_come_first(replay):
    model = replay(row("one"), row("own", mode="ordered", prompt="from export"), row(""), num_generations=2)
    assert model.check() == []
    assert [text(model), text(model, repeat=1), text(model, mode="ordered")] == ["one", "", "own"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_other_systems_are_read(replay, encoding):
    assert text(replay("", row("漢\u2028😀"), " ", "", encoding=encoding)) == "漢\u2028😀"


def test_a_mode_may_be_in_any_letter_case_and_an_id_may_hold_spaces(replay):
    model = replay(row("any"), row("own", mode="Ordered ", method_id=" A#a( )"))
    assert [text(model, mode="ordered"), text(model, mode="other")] == ["own", "any"]


def test_a_huge_file_is_refused_unread(tmp_path, open_model):
    with (tmp_path / "rows.jsonl").open("wb") as sparse:
        sparse.truncate(2**31)
    with pytest.raises(ConfigError, match="larger than the limit of 1,000,000,000 bytes"):
        open_model(replay_file=tmp_path / "rows.jsonl").check()


def test_a_lone_surrogate_is_replaced(replay):
    assert text(replay(json.dumps(row("\ud83d")))) == "\ufffd"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{oops", "not JSON"),
        ("[]", "not a JSON object"),
        ({"method_id": "A#a()"}, "`completion` is missing"),
        (row(5), "`completion` is not a string"),
        (row("x", mode=1), "`mode` is not a string"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(replay, bad, cause):
    with pytest.raises(ConfigError, match=f"rows.jsonl:3: {cause}"):
        replay(row("x"), "", bad).check()


def test_an_empty_or_unnamed_file_is_a_usage_error(replay, open_model):
    with pytest.raises(ConfigError, match="has no rows"):
        replay("").check()
    with pytest.raises(ConfigError, match=r"Set llm\.replay_file"):
        open_model(backend="replay").check()


def test_a_missing_row_fails_its_request_with_the_remedy(replay):
    model = replay(row("x", mode="ordered"))
    with pytest.raises(ModelError, match=r"only in ordered\. .*methodgen export"):
        text(model)
    with pytest.raises(ModelError, match=r"lower llm\.num_generations to 1"):
        text(model, mode="ordered", repeat=1)


def test_rows_that_would_not_be_judged_get_a_warning(replay):
    (warning,) = replay(row("x"), row("y")).check()
    assert "llm.num_generations is 1" in warning


def test_the_identity_follows_the_rows_and_not_their_layout(replay):
    assert replay(row("x")).identity() == replay("", row("x", prompt="p")).identity() != replay(row("y")).identity()


def test_methods_with_one_prompt_keep_their_own_rows(replay):
    model = replay(row("a"), row("b", method_id="B#b()"))
    assert [text(model), model.generate(request(method_id="B#b()")).text] == ["a", "b"]


def test_a_row_keeps_its_finish_reason_usage_and_latency(replay):
    details = {"finish_reason": "length", "usage": {"completion_tokens": 3}, "latency_ms": 12.5, "reasoning": "Hmm."}
    model = replay(row("x", **details))
    assert model.generate(request(method_id="A#a()")).model_dump(include=set(details)) == details
    assert model.identity() != replay(row("x")).identity()


def test_another_tools_use_of_those_names_is_ignored(replay):
    assert text(replay(row("x", usage="test", latency_ms="1 s", finish_reason=0))) == "x"


@pytest.mark.parametrize("lost", [row(None), row("", finish_reason="content_filter"), row("r", finish_reason="abort")])
def test_a_row_without_a_whole_completion_fails_its_own_request_only(replay, lost):
    model = replay(row("x"), lost, num_generations=2)
    assert text(model) == "x"
    with pytest.raises(ModelError, match="Generate that row again"):
        text(model, repeat=1)


@pytest.mark.parametrize(("prompt", "is_warned"), [("ours", False), ("another", True)])
def test_a_row_that_answers_another_prompt_gets_a_warning(replay, prompt, is_warned):
    reply = replay(row("x", mode="m", prompt=prompt)).generate(request("ours", method_id="A#a()", mode="m"))
    assert bool(reply.warnings) == is_warned


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_array", [True, False])
def test_rows_may_be_one_array_or_span_several_lines(replay, indent, is_array):
    rows = [row("a[0], ]"), row("two")]
    values = [rows] if is_array else rows
    model = replay("", *(json.dumps(value, indent=indent) for value in values), num_generations=2)
    assert [text(model), text(model, repeat=1)] == ["a[0], ]", "two"]


@pytest.mark.parametrize(
    ("bad", "cause"), [('{"method_id": "A#a()"}]', "`completion` is missing"), ('{"me', "not JSON")]
)
def test_a_bad_row_of_an_array_is_named_by_its_line(replay, bad, cause):
    with pytest.raises(ConfigError, match=f"rows.jsonl:4: {cause}"):
        replay("", "[", json.dumps(row("x")) + ",", bad).check()
