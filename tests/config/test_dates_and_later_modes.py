import pytest

from pytest_methodgen.config.dates import is_after


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        *((text, "2024-06-30") for text in ("2024-06-30", "2024/6/30", "30.06.2024", "6/30/2024", "30th June 2024")),
        *((text, "2024-06-30") for text in ("JUN 30, 2024", "20240630", "2024-06-30T10:00:00Z")),
        *((text, "2024-06") for text in ("2024-06", "june 2024", "06/2024")),
    ],
)
def test_a_date_is_read_however_it_is_spelt(load, typed, read):
    assert load(f"dataset: {{changed_after: '{typed}'}}").dataset.changed_after == read


@pytest.mark.parametrize(
    ("typed", "said"),
    [("01/06/2024", "could be 2024-01-06 or 2024-06-01"), ("2024", "is not a date"), ("2024-02-30", "is not a date")],
)
def test_a_doubtful_date_is_refused(refusal, typed, said):
    assert said in refusal(f"llm: {{model_name: m, training_cutoff: {typed}}}")


def test_a_month_lasts_to_its_end():
    assert [is_after(day, "2024-06") for day in ("2024-06-30", "2024-07-01")] == [False, True]


def test_the_combined_mode_has_a_retriever_of_its_own(load):
    assert load("experiment: {modes: [RAG_combined]}").mode("rag_combined").retrieval.retriever_type == "combined"


def test_what_cannot_work_is_refused(refusal):
    assert "single request only" in refusal("modes: {a: {context: renamed, solver: compile_repair}}")
    assert "has no price" in refusal("llm: {provider: openai, model_name: m}\nexperiment: {max_cost: 1}")
