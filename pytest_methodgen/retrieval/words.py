"""From code and prose to search terms."""

import functools
import re

import snowballstemmer

_IDENTIFIER = re.compile(r"\w+")
# A capital that starts a word ends an acronym, unless the word is a plural: `URLParser`, but `getURLs`.
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|&\w+;|\{@\w+|@(?:since|author|version)\b.*|@\w+")
_SENTENCE_END = re.compile(r"\.(?:\s|$)|^\s*@", re.MULTILINE)
_STEMMER = snowballstemmer.stemmer("english")

_FILLER = frozenset(
    """a an and are as at be by for from if in into is it its of on or that the their then there these this to was will
    with""".split()  # noqa: SIM905
)


def split(text: str) -> list[str]:
    """Split identifiers into lower-case words: `parseHTTPHeader2` and `PARSE_HTTP_HEADER_2` give the same four."""
    return [word.lower() for word in _WORD.findall(text)]


def exact_terms(text: str) -> list[str]:
    """Return each identifier's words, and also the whole identifier if it has several."""
    return [term for identifier in _IDENTIFIER.findall(text) for term in _with_words(identifier)]


def stemmed_terms(text: str) -> list[str]:
    """Return terms as `exact_terms` does, but for prose: `parsing` matches `parse`, and filler words are left out."""
    return [term for identifier in _IDENTIFIER.findall(text) for term in _stemmed(identifier)]


def prose(javadoc: str) -> str:
    return " ".join(_MARKUP.sub(" ", javadoc).replace("}", " ").split())


def first_sentence(javadoc: str) -> str:
    return prose(_SENTENCE_END.split(javadoc, maxsplit=1)[0])


@functools.lru_cache(maxsize=1 << 17)
def _with_words(identifier: str) -> tuple[str, ...]:
    words = split(identifier)
    return ("".join(words), *words) if len(words) > 1 else tuple(words)


@functools.lru_cache(maxsize=1 << 17)
def _stemmed(identifier: str) -> tuple[str, ...]:
    words = split(identifier)
    stems = (_stem(word) for word in words if word not in _FILLER)
    return ("".join(words), *stems) if len(words) > 1 else tuple(stems)


@functools.lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))
