"""What tokens cost: at the user's `llm.price`, or else by the table of genai-prices."""

import datetime
import functools
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from pytest_methodgen.config.settings import LlmSettings

_CACHED = {"cache_read_tokens": "cache_read", "cache_write_tokens": "cache_write"}


def cost_of(llm: LlmSettings, counts: Mapping[str, Any]) -> float | None:
    """Price one request, or return None if no price is known. `prompt_tokens` includes the cached ones."""
    price = llm.price
    if price.input is None or price.output is None:
        return float(counts["billed"]) if counts.get("billed") is not None else _by_the_table(llm, counts)
    total = counts["prompt_tokens"] * price.input + counts["completion_tokens"] * price.output
    for key in (key for key in _CACHED if counts.get(key)):
        own = getattr(price, _CACHED[key])
        total += counts[key] * ((price.input * _share_of_input(llm, key) if own is None else own) - price.input)
    if hour := counts.get("cache_write_1h_tokens"):
        longer = _share_of_input(llm, "cache_write_tokens", "cache_write_1h_tokens")
        total += hour * price.input * (longer - _share_of_input(llm, "cache_write_tokens"))
    return float(total / 1e6)


def has_price(llm: LlmSettings) -> bool:
    return cost_of(llm, {"prompt_tokens": 1, "completion_tokens": 1}) is not None


def _share_of_input(llm: LlmSettings, *keys: str) -> float:
    plain = {"prompt_tokens": 1, "completion_tokens": 0}
    whole, cached = _by_the_table(llm, plain), _by_the_table(llm, plain | dict.fromkeys(keys, 1))
    return cached / whole if whole and cached is not None else 1.0


def _by_the_table(llm: LlmSettings, counts: Mapping[str, Any]) -> float | None:
    if not (provider := llm.service.price_id):
        return None
    import genai_prices  # It takes a third of a second.

    cached = {key: round(counts[key]) for key in (*_CACHED, "cache_write_1h_tokens") if counts.get(key)}
    own = {"input_tokens": round(counts["prompt_tokens"]), "output_tokens": round(counts["completion_tokens"])}
    # Some prices depend on the hour. One fixed hour keeps a run's costs the same whenever they are worked out.
    noon = datetime.datetime.combine(datetime.date.today(), datetime.time(12), datetime.UTC)
    with suppress(LookupError, ValueError):
        name = (llm.model_name or "").removeprefix("google/" * (provider == "google"))
        usage = genai_prices.Usage(**own, **cached)
        return float(
            genai_prices.calc_price(usage, name, provider_id=provider, genai_request_timestamp=noon).total_price
        )
    return None


@functools.cache
def table_note() -> str:
    """Say which table the prices come from. It has no date of its own, so that of its latest change is given."""
    from genai_prices.data_snapshot import get_snapshot

    today, lists = datetime.date.today(), (one.prices for own in get_snapshot().providers for one in own.models)
    starts = (getattr(one.constraint, "start_date", None) for own in lists if isinstance(own, list) for one in own)
    latest = max(day for day in starts if day and day <= today)
    return f"Costs are in US dollars, by genai-prices {version('genai-prices')}, whose latest change is of {latest}."
