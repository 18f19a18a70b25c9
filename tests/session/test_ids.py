"""Finding a task by its ids, and learning why there is none."""

import json

import pytest

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.task_ids import ids_of
from pytest_methodgen.tasks.filters import static_filters
from pytest_methodgen.tasks.task_set import Funnel
from tests.support.lab import CAPITALIZE, COUNT, RIGHT


@pytest.mark.slow
def test_the_id_that_pytest_shows_and_the_short_one_work_everywhere(lab):
    lab.experiment(replies=[(COUNT, "")], experiment={"modes": ["no_augmentation"]})
    shown = [line for line in lab.run("--collect-only", "-q").stdout.lines if line.startswith("e.yaml::")]
    (item,) = (line for line in shown if "Words.count" in line)
    task_id = item.partition("[")[2].removesuffix("-no_augmentation]")
    short_item = item.replace(*ids_of(task_id, COUNT))

    for options in (["e.yaml", "-k", task_id], ["e.yaml", "-k", ids_of(task_id, COUNT)[1]], [short_item]):
        assert set(lab.pytest(*options, "--collect-only", "-q").stdout.lines) & set(shown) == {item}
    assert item not in lab.run("--deselect", short_item, "--collect-only", "-q").stdout.lines
    for name in (item, short_item):
        assert lab.methodgen("why", "e.yaml", name).stdout.lines == [f"{COUNT} is the task {task_id}."]

    rows = [{"task_id": short_item, "completion": RIGHT[COUNT]}, {"method_id": CAPITALIZE, "completion": "}"}]
    (lab.path / "replies.jsonl").write_text(json.dumps(rows, indent=2))
    lab.pytest(short_item).assert_outcomes(passed=1)
    assert lab.samples()[COUNT, "no_augmentation"]["task_id"] == task_id


@pytest.mark.parametrize(
    ("sections", "said"),
    [
        ({"dataset": {"include": ["Cart.totl*"]}}, "no id matches Cart.totl*; the nearest is x.Cart#total()"),
        ({"dataset": {"exclude": ["*"]}}, "because it matches each"),
        ({"extraction": {"min_statements": 50}}, "it is 50, and the most is 9, in x.Cart#add(int)"),
        ({"extraction": {"min_invocations": 5}}, "it is 5, and the most is 2, in x.Cart#total()"),
        ({"extraction": {"exclude_categories": ["NORMAL"]}}, "each is NORMAL"),
        ({"extraction": {"require_public": True}}, "none is public"),
        ({"extraction": {"max_file_tokens": 10}}, "it is 10, and the shortest of their files has 70"),
    ],
)
def test_a_filter_that_leaves_no_method_says_what_came_closest(sections, said):
    methods = [
        Method.model_construct(
            method_id=f"x.Cart#{name}", statement_count=size, calls=("a",) * calls, category="NORMAL", modifiers=()
        )
        for name, size, calls in (("<init>()", 3, 1), ("add(int)", 9, 1), ("total()", 4, 2))
    ]
    settings = Settings(project={"path": "."}, llm={"model_name": "m"}, output={"dir": "out"}, **sections)

    with pytest.raises(ProjectError, match="No method is left") as raised:
        Funnel(methods).apply(static_filters(settings, lambda method: 70))
    assert said in str(raised.value)
