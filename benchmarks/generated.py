"""Our verdicts beside the plain build's, on small projects that combine build features at random.

    python benchmarks/generated.py FOLDER [COUNT [FIRST_SEED]]

It needs the tools of `tests/install-tools`. A seed whose result is in FOLDER is not run again.
"""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.conftest import quick_tools  # noqa: E402
from tests.generated.trial import compare  # noqa: E402


def result_of(seed: int, top: Path) -> dict[str, Any]:
    folder = top / str(seed)
    if not (stored := folder / "result.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        stored.write_text(json.dumps(compare(seed, folder)))
    result: dict[str, Any] = json.loads(stored.read_text())
    print(seed, kind_of(result), ", ".join(result["features"]), sep="\t", flush=True)
    return result


def kind_of(result: dict[str, Any]) -> str:
    if result["plain"][0] != "passed":
        return "BROKEN PROJECT"
    if not result["ours"] or "not_measured" in result["ours"]:
        return "refused"
    return "DIFFERS" if result["ours"] != result["plain"] else "fast" if result["fast"] else "build"


def main(top: Path, count: int = 80, first: int = 1) -> bool:
    os.environ.update(quick_tools(), METHODGEN_CACHE_DIR=str(top / "cache"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda seed: result_of(seed, top), range(first, first + count)))
    kinds, by_state = list(map(kind_of, results)), sum(one["plain"][2] != "passed" for one in results)
    print(f"The plain build fails the third body, through state, in {by_state} projects.")
    print(f"Of {count} projects:", ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds))))
    return (
        not any(map(str.isupper, kinds)) and kinds.count("refused") <= count / 10 and kinds.count("fast") >= 0.7 * count
    )


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:])))
