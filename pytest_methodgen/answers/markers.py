"""Where a model's special tokens, and the user's stop sequences, end a reply."""

import re
from collections.abc import Iterator, Sequence

from pytest_methodgen.java.lexing import Lexed, lex

# No Java holds these outside literals and comments, so they cover every family's tokens of that shape, and halves.
_BARRED = re.compile(r"<[|｜]")
# These can be Java too: `List<MID>`, `names[PREFIX]`.
_LOOKALIKES = (
    *("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<fim_pad>", "<file_sep>", "<repo_name>", "<filename>"),
    *("<PRE>", "<SUF>", "<MID>", "<EOT>", "</s>", "<s>"),
    *("<eos>", "<bos>", "<pad>", "<end_of_turn>", "<start_of_turn>"),
    *("[PREFIX]", "[SUFFIX]", "[MIDDLE]", "[INST]", "<think>", "</think>"),
)
_LOOKALIKE = re.compile("|".join(map(re.escape, _LOOKALIKES)))
# As in `<MID> this(x);` and `new int[] {1, 2}[PREFIX];`.
_JAVA_GOES_ON = re.compile(r"(?<=>)\s*(?:this|super)\s*\(|(?<=\])\s*[-;.,)\]+*%?:=!&|^>\[]")
_ANY = re.compile(f"{_BARRED.pattern}|{_LOOKALIKE.pattern}")


def cut_at_stops(text: str, stops: Sequence[str]) -> str:
    """Return the text before the first stop that cannot be part of the code, without a partial stop at its end."""
    lexed = lex(text)
    own = [stop for stop in stops if stop and stop not in _LOOKALIKES]
    for match in re.finditer("|".join([_BARRED.pattern, *map(re.escape, own)]), text):
        span = lexed.span_at(match.start())
        if span is None or (span.start == match.start() and not _BARRED.match(match[0])):
            return text[: match.start()]
    text = text.rstrip(" \t")
    halves = {stop[:length] for stop in (*_LOOKALIKES, *own) for length in range(1, len(stop))}
    for half in sorted(halves, key=len, reverse=True):
        index = len(text) - len(half)
        if half.strip() and "}" not in half and text.endswith(half) and _is_between_statements(lexed, index):
            return text[:index]
    return text


def doubtful_markers(text: str) -> Iterator[tuple[int, bool]]:
    """Yield the index of each marker that might be part of a right body, and whether it adjoins a comment's text."""
    lexed = lex(text)
    for match in _ANY.finditer(text):
        index = match.start()
        span = lexed.span_at(index)
        if _is_between_statements(lexed, index) and not _JAVA_GOES_ON.match(lexed.code, match.end()):
            yield index, False
        elif span and text.startswith("//", span.start) and _BARRED.match(match[0]) and text[index - 1] != " ":
            yield index, True


def _is_between_statements(lexed: Lexed, index: int) -> bool:
    return lexed.span_at(index) is None and lexed.code[:index].rstrip()[-1:] in ("", ";", "{", "}")
