import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from docs.make_schema import schema
from pytest_methodgen.cli import main

ROOT = Path(__file__).parents[2]
PUBLISHED = json.loads(CliRunner().invoke(main, ["schema"]).output)
SMALLEST = {"project": {"path": "x"}, "llm": {"model_name": "m"}}


def test_the_published_schema_is_current():
    assert schema() == PUBLISHED, "Run: python docs/make_schema.py > pytest_methodgen/experiment.schema.json"
    assert "Fewest calls" in PUBLISHED["$defs"]["ExtractionSettings"]["properties"]["min_invocations"]["description"]


@pytest.mark.parametrize(
    "name",
    [
        "experiments/quickstart.yaml",
        "experiments/junit5.yaml",
        "experiments/commons-csv.yaml",
        "tests/config/original.yaml",
    ],
)
def test_real_experiments_fit_it(name):
    jsonschema.validate(yaml.safe_load((ROOT / name).read_bytes()), PUBLISHED)


def test_it_takes_what_loading_takes():
    text = "{project: {repo: r, tag: 1.10}, dataset: {include: 'a*'}, output: , test_evaluation: {sandbox: off}}"
    jsonschema.validate(SMALLEST | yaml.safe_load(text), PUBLISHED)


@pytest.mark.parametrize(
    "keys",
    [
        {"datset": {}},
        {"dataset": {"sample_count": 0}},
        {"test_evaluation": {"judge": "quick"}},
        {"modes": {"mine": {"llm": {"temprature": 1}}}},
    ],
)
def test_it_catches_mistakes(keys):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(SMALLEST | keys, PUBLISHED)
