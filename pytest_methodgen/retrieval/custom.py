"""The user's own retrievers: plain functions, which see documents and never the index."""

import importlib
import math
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView

Function = Callable[[Query, Sequence[Document]], Iterable[Any]]


def imported(path: str, folder: Path) -> Function:
    """Import and return `module:function`, where the module is installed or lies in `folder`."""
    module, _, name = path.partition(":")
    sys.path.insert(0, str(folder))
    try:
        function: Function = getattr(importlib.import_module(module.removesuffix(".py")), name)
    except Exception as error:
        raise ConfigError(
            f"The retriever {path} cannot be imported: {error!r}. Name it as module:function, and put the module in "
            f"{folder} or install it."
        ) from error
    finally:
        sys.path.remove(str(folder))
    if not callable(function):
        raise ConfigError(f"The retriever {path} is not a function. Name one that takes a query and documents.")
    return function


@dataclass(frozen=True)
class CustomRetriever:
    """This adapter makes a retriever of a user's function, and checks what the function returns."""

    name: str
    function: Function

    def __call__(self, query: Query, view: IndexView) -> Ranking:
        try:
            answers = list(self.function(query, view.documents()))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            problem = f"{error!r}, at {place.filename}:{place.lineno}"
            raise ConfigError(f"The retriever {self.name} failed: {problem}. Mend it and run again.") from error
        return Ranking(query.text, [self._hit(answer, view) for answer in answers])

    def _hit(self, answer: Any, view: IndexView) -> tuple[int, float | None]:
        """Return the position and score of an answer.

        Only its id and score are used, so that no text of the retriever's own can reach a prompt.
        """
        found, score = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
        name = found.method_id if isinstance(found, Document) else found
        is_scored = isinstance(score, Real) and math.isfinite(score)
        if not isinstance(name, str) or name not in view.corpus.position_of or not (is_scored or score is None):
            raise ConfigError(
                f"The retriever {self.name} gave {repr(answer)[:100]}. It must give documents of this project or their "
                "method ids, each alone or in a pair with a finite score."
            )
        return view.corpus.position_of[name], None if score is None else float(score)
