"""Giving a method's declaration the names that a reply has chosen for its parameters."""

import re

from pytest_methodgen.java.lexing import lex

_TYPE_PARAMETERS = re.compile(r"(?:^|\b(?:public|protected|private|static|final|synchronized|default)\b|\)|@\w+)\s*<")


def with_names_of(declaration: str, other: str) -> str:
    """Return a declaration with the other's names of parameters and type variables, and no further `final`."""
    code, other_code = lex(declaration).code, lex(other).code
    ours, theirs = _parameters(code), _parameters(other_code)
    changes, names = list[tuple[int, int, str]](), dict[str, str]()
    for own, wanted in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
        changes.append((*own[-1].span(), wanted[-1][0]))
        names[own[-1][0]] = wanted[-1][0]
        is_final = any(word[0] == "final" for word in wanted)
        changes += [(word.start(), word.end() + 1, "") for word in own if word[0] == "final" and not is_final]
    variables, wanted_variables = _type_variables(code), _type_variables(other_code)
    types = dict(zip(variables, wanted_variables, strict=True)) if len(variables) == len(wanted_variables) else {}
    changes += [(*word.span(), types[word[0]]) for word in re.finditer(r"[\w$]+", code) if word[0] in types]
    tags = re.finditer(r"@param\s+<?([\w$]+)", declaration)
    changes += [(*tag.span(1), (names | types).get(tag[1], tag[1])) for tag in tags]
    for start, end, name in sorted(set(changes), reverse=True):
        declaration = declaration[:start] + name + declaration[end:]
    return declaration


def _parameters(code: str) -> list[list[re.Match[str]]]:
    """Return the words of each parameter in the last parentheses."""
    parameters, depth = [list[re.Match[str]]()], 0
    for word in reversed(list(re.finditer(r"[\w$]+|[()<>,]", code[: code.rfind(")") + 1]))):
        depth += (word[0] in ")>") - (word[0] in "(<")
        if depth == 0:
            break
        if depth == 1 and word[0] == ",":
            parameters.insert(0, [])
        elif depth == 1 and word[0] not in "()<>":
            parameters[0].insert(0, word)
    return [words for words in parameters if len(words) > 1 and words[-1][0] != "this"]


def _type_variables(code: str) -> list[str]:
    opening, names, depth = _TYPE_PARAMETERS.search(code), [], 0
    for mark in re.finditer(r"([<,])\s*([\w$]*)|>", code[opening.end() - 1 :]) if opening else ():
        depth += (mark[1] == "<") - (mark[0] == ">")
        if depth == 0:
            break
        names += [mark[2]] if depth == 1 and mark[1] else []
    return names
