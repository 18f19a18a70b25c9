"""A cost is what the provider bills."""

import re

import genai_prices
import pytest

from pytest_methodgen.config.prices import cost_of, table_note
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ModelError, ModelUnavailableError
from pytest_methodgen.llm.cost_limit import CostLimit
from pytest_methodgen.records import TokenCounts
from tests.llm import asking
from tests.llm.asking import ask
from tests.support.scripted_server import Response

PRICE = {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 1.25}


def chat(**usage):
    return {"choices": [{"message": {"content": "x"}, "finish_reason": "stop"}], "usage": usage}


@pytest.mark.parametrize(
    ("provider", "answer", "millionths"),
    [
        ("gemini", chat(prompt_tokens=100, completion_tokens=5, total_tokens=1105), 100 + 10_050),
        ("openai", chat(prompt_tokens=100, completion_tokens=5, prompt_tokens_details={"cached_tokens": 90}), 69),
        ("deepseek", chat(prompt_tokens=100, completion_tokens=5, prompt_cache_hit_tokens=90), 69),
        (
            "anthropic",
            {
                "content": [{"type": "text", "text": "x"}],
                "stop_reason": "end_turn",
                "usage": {
                    "input_tokens": 10,
                    "cache_read_input_tokens": 1000,
                    "cache_creation_input_tokens": 400,
                    "output_tokens": 5,
                },
            },
            10 + 100 + 500 + 50,
        ),
    ],
)
def test_hidden_thoughts_and_the_providers_cache_are_priced(served, provider, answer, millionths):
    _, model = served(provider, "m", Response(200, answer), price=PRICE)

    cost = cost_of(model.settings, dict(TokenCounts.of(ask(model).usage)))

    assert cost == pytest.approx(millionths / 1e6)


def test_a_provider_that_names_its_bill_is_believed(served):
    _, model = served("openrouter", "m", Response(200, chat(prompt_tokens=1, completion_tokens=1, cost=0.25)))

    assert cost_of(model.settings, dict(TokenCounts.of(ask(model).usage))) == 0.25


def test_with_ones_own_key_openrouters_cost_is_only_its_fee():
    usage = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 2.0}}

    assert TokenCounts.of(usage).billed == 2.25


def test_a_reply_that_is_withheld_is_paid_all_the_same(served, tmp_path):
    answer = chat(prompt_tokens=0, completion_tokens=100_000) | {"choices": [{"finish_reason": "content_filter"}]}
    _, model = served("openai", "m", Response(200, answer), price=PRICE)
    limit = CostLimit(tmp_path / "spent", 0.5, "run")

    with pytest.raises(ModelError, match="withheld") as raised:
        model.generate(asking.chat(), cost_limit=limit)

    assert raised.value.usage == {"completion_tokens": 100_000}
    with pytest.raises(ModelUnavailableError, match="has spent 1,"):
        model.generate(asking.chat(), cost_limit=limit)


def test_without_a_price_the_table_gives_it_and_has_a_date():
    counts = {"prompt_tokens": 1000, "completion_tokens": 10, "cache_read_tokens": 900}
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=10, cache_read_tokens=900)
    known, unknown = (LlmSettings(provider="anthropic", model_name=name) for name in ("claude-haiku-4-5", "m"))

    assert cost_of(known, counts) == float(genai_prices.calc_price(usage, "claude-haiku-4-5").total_price)
    assert cost_of(unknown, counts) is None
    assert re.search(r"genai-prices [\d.]+, .* 20\d\d-\d\d-\d\d\.$", table_note())


def test_a_users_price_gets_the_tables_discount_for_cached_tokens():
    llm = LlmSettings(provider="anthropic", model_name="claude-haiku-4-5", price={"input": 7, "output": 0})

    assert cost_of(llm, {"prompt_tokens": 1e6, "completion_tokens": 0, "cache_read_tokens": 1e6}) == pytest.approx(0.7)
    for_an_hour = dict.fromkeys(("prompt_tokens", "cache_write_tokens", "cache_write_1h_tokens"), 1e6)
    assert cost_of(llm, for_an_hour | {"completion_tokens": 0}) == pytest.approx(14)


def test_each_host_has_its_share_of_the_limit_and_each_run_starts_anew(tmp_path):
    limit = CostLimit(tmp_path / "spent", 10, "first", hosts=2)
    limit.add(4.9)
    limit.check()
    limit.add(0.2)

    with pytest.raises(ModelUnavailableError, match=r"its share of experiment\.max_cost"):
        limit.check()
    CostLimit(tmp_path / "spent", 10, "second", hosts=2).check()
