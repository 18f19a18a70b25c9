"""Reading a sample that the original pipeline wrote."""

from typing import Any

from pytest_methodgen.records import Generation, Sample, Verdict

_NOT_THE_MODEL = ("Compilation timed out", "javac not found")
_UNTESTED = "Skipped: non-public method"


def imported(fields: dict[str, Any], index: int) -> Sample:
    """Convert a sample of the original pipeline. Work out its verdict, and an id that tells overloads apart."""
    fields = {name: value for name, value in fields.items() if value is not None}
    metrics, tests = {name: x for name, x in fields["metrics"].items() if x is not None}, fields.get("test_eval")
    if tests and _UNTESTED in tests.get("error_messages", ()):  # the original counts these as failures
        tests = None
    verdict = _verdict(metrics, tests)
    metrics["test_pass"] = verdict is Verdict.PASSED if tests else None
    reasons = [*metrics.get("compile_errors", ()), *(tests or {}).get("failed_test_names", ())]
    own = {
        "verdict": verdict,
        "reason": reasons[0].partition("\n")[0] if reasons else None,
        "metrics": metrics,
        "test_eval": tests,
        "llm_response": {name: x for name, x in fields.get("llm_response", {}).items() if x is not None},
        "cut_off": fields.get("llm_response", {}).get("finish_reason") == "length",
    }
    parameters = fields["method_signature"].partition("(")[2].rpartition(")")[0]
    around = {
        "index": index,
        "method_id": f"{fields['method_id']}({parameters})",
        "oracle": fields["mode"] in ("ordered_augmentation", "shuffled_augmentation"),
        "settings_fingerprint": "",
        "prompt_fingerprint": "",
        "generations": [Generation.model_validate(fields | own)],
    }
    return Sample.model_validate({"normalized_ground_truth": ""} | fields | own | around)


def _verdict(metrics: dict[str, Any], tests: dict[str, Any] | None) -> Verdict:
    if any(error in _NOT_THE_MODEL for error in metrics.get("compile_errors", ())):
        return Verdict.NOT_MEASURED
    if metrics.get("compilable") is False:
        return Verdict.COMPILE_ERROR
    if not tests:
        return Verdict.COMPILED if metrics.get("compilable") else Verdict.SCORED
    if tests["success"]:
        return Verdict.PASSED
    if "Test execution timed out" in tests.get("error_messages", ()):
        return Verdict.TIMED_OUT
    if tests.get("failed_test_names") or tests.get("tests_failed"):
        return Verdict.TESTS_FAILED
    return Verdict.NOT_MEASURED  # the body compiles and no test failed, so the build broke for another reason
