"""Filling a page's template, and packing data into it."""

import base64
import functools
import gzip
import json
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from pytest_methodgen.reports.pages.terms import SCORES
from pytest_methodgen.store.files import open_whole

_ASSETS = Path(__file__).parent / "assets"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = lambda name: Markup((_ASSETS / name).read_text(encoding="utf-8"))
    environment.globals["scores"] = SCORES
    return environment


def write_page(path: Path, template: str, **values: Any) -> None:
    with open_whole(path) as stream:
        stream.writelines(_environment().get_template(template).generate(**values))


def packed(value: Any) -> str:
    """Return a value as base64 of gzipped JSON, which is small and cannot end the HTML element around it.

    The page unpacks it only when it is looked at.
    """
    return base64.b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 6, mtime=0)).decode()
