"""Results folders written down without a run."""

import json

from pytest_methodgen.results.layout import Sample, StoredGeneration
from pytest_methodgen.results.record import Features, Result, TaskInfo
from pytest_methodgen.store.files import write_json

TRUTH = "\n    int sum = a + b;\n    log(sum);\n    return sum;\n}"
CALL = {"order_index": 0, "signature": "shop.Log::log(int) -> void", "resolution_mode": "EXACT"}


def result(index, method_id, mode, generations, prompt):
    names = {"task_id": "", "project": "", "method_id": method_id, "file_path": "shop/Cart.java"}
    task = TaskInfo(**names, index=index, features=Features(0, 0, None, None, None))
    return Result(task=task, mode=mode, generations=tuple(generations), prompt=prompt)


def generation(verdict, **fields):
    compiles = verdict in ("passed", "tests_failed")
    metrics = {"test_pass": verdict == "passed", "compilable": compiles, "em": False, "es": 0.5}
    failing = fields.pop("failing", ["shop.CartTest.adds"]) if verdict == "tests_failed" else []
    tests = {"success": not failing, "tests_failed": len(failing), "failed_test_names": failing} if compiles else None
    keys = {"verdict": verdict, "generated": TRUTH.replace("+", "-"), "test_eval": tests}
    return StoredGeneration(**keys | fields | {"metrics": metrics | fields.get("metrics", {})})


def store(folder, index, mode, *generations, **fields):
    generations = [generation(one) if isinstance(one, str) else one for one in generations]
    keys = {
        "index": index,
        "mode": mode,
        "method_id": f"shop.Cart{index // 2}#m{index}(int,int)",
        "file_path": f"shop/Cart{index // 2}.java",
        "method_signature": f"int m{index}(int a, int b)",
        "ground_truth": TRUTH,
        "normalized_ground_truth": "",
        "invocations_ordered": [CALL],
        "prompt": "<|fim_prefix|>class Cart {\n\nint m() {<|fim_suffix|>}<|fim_middle|>",
        "settings_fingerprint": "s",
        "prompt_fingerprint": "p",
        "generations": generations,
    }
    write_json(folder / mode / f"samples/sample_{index:03d}.json", Sample(**dict(generations[0]) | keys | fields))
    if not (folder / "run.json").exists():
        (folder / "run.json").write_text(json.dumps({"settings": {"project": {"name": "shop"}}}))


def store_verdicts(folder, **modes):
    """Each mode is a string with a 1 for every method that passes and a 0 for the others."""
    for mode, marks in modes.items():
        for index, mark in enumerate(marks):
            store(folder, index, mode, "passed" if mark == "1" else "tests_failed")
    return folder


def store_pool(folder, marks_by_project, *, class_size=2, projects_are=None):
    """Store the mode `a` of several projects, with marks as for `store_verdicts`."""
    for project, marks in marks_by_project.items():
        own = folder / "projects" / project
        for index, mark in enumerate(marks):
            names = {"method_id": f"shop.Cart{index // class_size}#m{index}()", "task_id": f"{project}/{index}"}
            store(own, index, "a", "passed" if mark == "1" else "tests_failed", project=project, **names)
        (own / "run.json").write_text(json.dumps({"settings": {"project": {"name": project}}}))
    settings = {"experiment": {"projects_are": projects_are} if projects_are else {}}
    (folder / "run.json").write_text(json.dumps({"settings": settings, "projects": list(marks_by_project)}))
    return folder


def store_original(folder, index, mode="no_augmentation", *, compilable=True, test_eval=None, **fields):
    keys = {
        "method_id": "shop.Cart#add",
        "file_path": "shop/Cart.java",
        "mode": mode,
        "method_signature": f"int add(int a{index})",
        "ground_truth": TRUTH,
        "generated": TRUTH.replace("sum = ", "sum="),
        "normalized_ground_truth": "",
        "normalized_generated": "return 1;",
        "invocations_ordered": [CALL],
        "invocations_as_used": [CALL],
        "augmentation_block": None,
        "metrics": {"em": False, "es": 0.9, "iou": 0.9, "lcs_length": 3, "lcs_ratio": 0.9, "compilable": compilable},
        "llm_response": {"finish_reason": "stop", "usage": None, "latency_ms": 12},
    }
    keys |= {"test_eval": test_eval} if test_eval else {}
    path = folder / mode / f"samples/sample_{index:03d}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(keys | fields))
