"""Sorting methods into the original pipeline's categories."""

import re
from collections.abc import Collection
from typing import Any

from pytest_methodgen.config.settings import Category


def classify(
    method: dict[str, Any], class_annotations: Collection[str], *, in_tests: bool, generated: bool
) -> Category:
    """Return the first category that fits `method`, which is given as the extractor reports it."""
    if in_tests or "Test" in method["annotations"]:
        return "TEST"
    if generated or "Generated" in (*method["annotations"], *class_annotations):
        return "GENERATED"
    statement, expression, arguments = method["shape"] or (None, None, None)
    parameters, name = len(method["parameter_types"]), method["name"]
    if (
        parameters == 0
        and re.match(r"(get|is)(?![a-z])", name)
        and (statement == "RETURN" or not method["statement_count"])
    ):
        return "GETTER"
    if (
        parameters == 1
        and re.match(r"set(?![a-z])", name)
        and (statement, expression) == ("EXPRESSION_STATEMENT", "ASSIGNMENT")
    ):
        return "SETTER"
    if expression == "METHOD_INVOCATION" and arguments == parameters and method["statement_count"] == 1:
        return "DELEGATOR"
    return "NORMAL"
