import math

import pytest

from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.prompts.formats import CHAT, FORMATS
from pytest_methodgen.records import Task
from pytest_methodgen.retrieval.augmentation import augment
from tests.support.corpus import Shelf, method, resolved, short

TASK = Task(
    method_id="shop.Cart#total()",
    file_path="src/shop/Cart.java",
    class_fqn="shop.Cart",
    method_name="total",
    signature="void total()",
    before="",
    after="",
    declaration_start=0,
    class_headers=(),
)
LONG = "\n        first();\n        /* a\n        b */\n        price();\n    "
DOCUMENTS = (
    method("Cart.total", "go();", calls=["Item.price", "Item.price", "Item.<init>", "java.util.List.get"]),
    method("Item.price", " return 1; ", modifiers=["public", "static"], returns="java.math.BigDecimal"),
    method("Item.<init>"),
    method("Bank.target", " price.get(); ", calls=["Bank.price"]),
    method("Bank.long", LONG, calls=["Item.price"]),
    method("Bank.rich", " new Item().price(); ", calls=["Item.price", "Item.<init>"]),
)


def size(files):
    return sum(len(code) for _, code in files)


def retrieve(*hits, room=None, **keys):
    """`hits` are short names, alone or with a score."""

    def given(query, documents):
        return [(shelf.document(h[0]), h[1]) if isinstance(h, tuple) else shelf.document(h) for h in hits]

    shelf = Shelf(*DOCUMENTS, plugged_in={"given": given})
    settings = RetrievalSettings(retriever_type="given", **keys).completed()
    return augment(shelf.library, settings, TASK, room=room, size=size)


def shown(found):
    return [short(result.id) for result in found.results]


def test_excerpts_are_grouped_by_file_and_cut_outside_comments():
    found = retrieve("Item.price", "Bank.long", "Item.<init>", max_body_lines=2)
    assert found.files == [
        (
            "src/shop/Item.java",
            "package shop;\n\n// Class: Item\nstatic BigDecimal price() {\n    return 1;\n}\nvoid <init>() {\n}",
        ),
        (
            "src/shop/Bank.java",
            "package shop;\n\n// Class: Bank\nvoid long() {\n    first();\n    /* a\n    */\n    // ...\n}",
        ),
    ]


def test_metrics_match_resolved_signatures_and_ndcg_counts_all_that_could_be_found():
    found = retrieve("Bank.target", "Item.price", top_k=2)
    assert [result.overlap for result in found.results] == [(), (resolved("Item.price"),)]
    assert found.metrics == pytest.approx(
        {
            "recall_at_k": 2 / 4,
            "api_coverage_at_k": 1 / 3,
            "project_api_coverage": 1 / 2,
            "owner_type_recall": 1 / 2,
            "mrr": 1 / 2,
            "retrieval_precision_at_k": 1 / 2,
            "retrieval_ndcg_at_k": (1 / math.log2(3)) / (2 + 1 / math.log2(3)),
            "retrieval_type_iou": 0,
        }
    )


@pytest.mark.parametrize(
    ("keys", "coverage"),
    [
        ({}, 0.5),
        ({"max_body_lines": 2}, 0),
        ({"include_body": False}, 0),
        ({"room": 50}, 0),
        ({"max_results_in_prompt": 0}, 0),
    ],
)
def test_a_call_counts_only_if_it_reached_the_prompt(keys, coverage):
    assert retrieve("Bank.long", **keys).metrics["project_api_coverage"] == coverage


def test_a_constructor_can_be_recalled():
    assert retrieve("Item.<init>").metrics["recall_at_k"] == 1 / 4


@pytest.mark.parametrize("budget", range(0, 260, 20))
def test_the_block_stays_within_the_budget(budget):
    found = retrieve("Bank.long", "Item.price", "Bank.rich", max_augmentation_tokens=budget)
    assert size(found.files) <= budget
    assert bool(found.results) == (budget > 42)
    assert found.warnings == ()


def test_a_window_that_is_too_small_is_named_and_a_long_body_gives_way_to_its_signature():
    found = retrieve("Bank.long", room=50)
    assert found.files[0][1].endswith("void long();")
    assert "Raise llm.context_window" in found.warnings[0]


def test_weak_hits_and_those_past_top_k_are_left_out():
    hits = (("Bank.long", 10), ("Item.price", 3), ("Bank.rich", 2.9))
    assert shown(retrieve(*hits)) == ["Bank.long", "Item.price"]
    assert shown(retrieve(*hits, min_score_ratio=0)) == ["Bank.long", "Item.price", "Bank.rich"]
    assert shown(retrieve(*hits, top_k=1)) == ["Bank.long"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "qwen",
            "<|repo_name|>R\n<|file_sep|>A\n{suffix}\n<|file_sep|>T\n<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>",
        ),
        ("starcoder2", "<repo_name>R<file_sep>A\n{suffix}<file_sep><fim_prefix>T\nP<fim_suffix>S<fim_middle>"),
        ("codegemma", "A\n{suffix}<|file_separator|>T\n<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>"),
        ("deepseek", "<｜fim▁begin｜>// A\n{suffix}\n\n// T\nP<｜fim▁hole｜>S<｜fim▁end｜>"),
        ("suffix", "// A\n{suffix}\n\n// T\nP[suffix]S"),
        ("chat", "project:\n\n```java\n// A\n{suffix}\n```\n\nThe file T:\n\n```java\nP /*"),
    ],
)
def test_each_format_has_its_own_layout_for_other_files(name, expected):
    form = FORMATS.get(name, CHAT)
    text = form.render("P", "S", "f()", form.cross_file.render([("A", "{suffix}")], "R", "T")).display
    assert expected in text if name == "chat" else expected == text
    assert form.render("P", "S", "f()", form.cross_file.render([], "R", "T")) == form.render("P", "S", "f()")


def test_combined_shares_the_budget_between_similar_code_and_signatures():
    fields = {"shop.Cart": ["shop.Item"]}
    members = [method(f"Item.part{number}", f" return {number}; ") for number in range(12)]
    library = Shelf(method("Cart.total", "go();"), *members, fields=fields).library
    settings = RetrievalSettings(max_augmentation_tokens=250).for_retriever("combined").completed()

    found = augment(library, settings, TASK, room=None, size=size)

    has_body = [bool(result.method_body) for result in found.results]
    assert has_body == [True] * 2 + [False] * (len(has_body) - 2)
    assert len(has_body) == len(set(shown(found))) > 5
    assert 230 < size(found.files) <= 250
