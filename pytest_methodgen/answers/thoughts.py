"""Telling a model's thoughts from its answer."""

import re

_TAGS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
# A server that drops special tokens leaves only the names of gpt-oss's role and channels.
_BARE_START, _BARE_END = re.compile(r"analysis(?=[A-Z][\w']*,? [a-z]+[ :.,])"), "assistantfinal"
_TURN = "<|end|><|start|>assistant"

THOUGHT_END = re.compile("|".join([*map(re.escape, _TAGS.values()), _BARE_END]))


def split_opened_thoughts(reply: str) -> tuple[str | None, str | None]:
    """Return the thoughts with which a reply opens, and the rest, which is None if they never end."""
    text = reply.lstrip()
    is_bare = _BARE_START.match(text) or (text.startswith("analysis") and _BARE_END in text)
    for opening, closing in {**_TAGS, **({"analysis": _BARE_END} if is_bare else {})}.items():
        if text.startswith(opening):
            thoughts, closed, answer = text.removeprefix(opening).partition(closing)
            return thoughts.removesuffix(_TURN).strip() or None, answer if closed else None
    return None, reply
