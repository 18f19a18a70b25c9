"""The words in which a page names modes and scores."""

from pytest_methodgen.config.settings import RAG
from pytest_methodgen.reports.aggregate import ModeSummary

_MODES = {
    "no_augmentation": "sees only the task's own files",
    "ordered_augmentation": "is also told which methods the project's own code calls, in their order",
    "shuffled_augmentation": "is also told which methods the project's own code calls, in another order",
    "retrieval_augmentation": "also sees code that a search found in other files",
    "renamed": "sees the file with other names, as a check for memorised code",
    "agentcoder": "revises its answer by tests that a second model writes",
    "single_agent": "revises its answer by tests that it writes itself",
    "compile_repair": "revises its answer until it compiles",
    "resample": "draws new answers until one passes a second model's tests",
}
SCORES = {
    "test_pass": "Passes the tests (pass@1)",
    "strict_pass": "Passes, and behaves like the project's own code",
    "target_pass": "Share that passes of the tests that the task is to turn green",
    "compilable": "Compiles",
    "em": "Equals the project's own code",
    "es": "Similarity of the characters",
    "iou": "Share of tokens in common",
    "lcs_length": "Tokens in the longest common sequence",
    "lcs_ratio": "The same, as a share",
    "lcs_no_ident_length": "The same without names, in tokens",
    "lcs_no_ident_ratio": "The same without names, as a share",
    "codebleu": "Similarity of words, syntax and data flow",
    "recall_at_k": "Needed calls that the search showed",
    "api_coverage_at_k": "Distinct needed calls that it showed",
    "project_api_coverage": "Needed methods of the project that it showed",
    "owner_type_recall": "Needed classes that it showed",
    "retrieval_precision_at_k": "Found methods that were useful",
    "mrr": "1 / the rank of the first useful one",
    "retrieval_ndcg_at_k": "Quality of the ranking",
    "retrieval_type_iou": "Types in common with the task",
}


def described(name: str, mode: ModeSummary) -> str:
    """Say what a mode is, in a few words."""
    approach = mode.approach or name
    words = _MODES.get("retrieval_augmentation" if approach.startswith(RAG) else approach)
    model = mode.model or "The model"
    return f"{model} {words}" if words else model if approach == name else f"{approach} with {model}"
