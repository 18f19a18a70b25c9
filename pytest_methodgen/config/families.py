"""The fill-in-the-middle format that goes with a model's name. No server tells that, and a wrong one gives no error."""

import re

# The first match wins, so a code model comes before the family that it derives from.
_FORMATS = (
    (r"starcoder.?2", "starcoder2"),
    (r"codeqwen|starcoder", "starcoder"),
    (r"qwen.*coder", "qwen"),
    (r"granite.?4", "granite"),
    # These have the markers, but were not trained to fill in the middle.
    (r"deepseek.?coder.*(v1\.5|v2(?!.*(lite|16b)).*(236b|base|instruct))", "prefix"),
    (r"deepseek.?coder", "deepseek"),
    (r"code.?llama.*(python|34b|70b)", "prefix"),
    (r"code.?llama", "codellama"),
    (r"code.?gemma", "codegemma"),
    (r"codestral(?!.*mamba)", "codestral"),
    (r"smollm|(?<!o)llama.?\d|tinyllama|mistral.?(7b|small|nemo|large)|mixtral|gemma|\bphi.?\d|gpt.?2", "prefix"),
)


def format_by_name(model_name: str | None) -> str | None:
    """Return the name of the prompt format that a model of this name takes, if it is of a known family."""
    # The last part of a path decides before the folders or the publisher above it.
    parts = reversed(re.split(r"[/\\]", (model_name or "").lower()))
    return next((name for part in parts for pattern, name in _FORMATS if re.search(pattern, part)), None)
