"""How many tokens a real llama-server generates for the quickstart's methods, with and without `llm.stream`.

make test    # once, for llama-server
python benchmarks/streaming.py FOLDER [METHODS]
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import httpx
import yaml

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.lab import QUICKSTART
from tests.support.real_servers import SERVED_NAME, llama_server

# The server counts for itself, so that tokens which it wrote after we hung up count too.
LISTENER = """
import time
import httpx

def pytest_methodgen_result(sample):
    while (slot := httpx.get({slots!r}, trust_env=False).json()[0])["is_processing"]:
        time.sleep(0.05)
    with open("counts.txt", "a") as counts:
        print(slot["next_token"][0]["n_decoded"], file=counts)
"""


def run(folder: Path, url: str, methods: int, *, stream: bool) -> dict[str, str]:
    """Print a row of the table, and give each method's body."""
    folder.mkdir(parents=True)
    # A prompt that the server has cached is computed in other pieces, which can change a token.
    llm = {"endpoint_url": url, "model_name": SERVED_NAME, "stream": stream, "extra_body": {"cache_prompt": False}}
    keys = {
        "project": {"path": str(QUICKSTART)},
        "llm": llm | {"max_tokens": 256},
        "dataset": {"sample_count": methods},
        "experiment": {"modes": ["no_augmentation"]},
        "compilability": {"enabled": False},
    }
    (folder / "e.yaml").write_text(yaml.safe_dump(keys))
    (folder / "conftest.py").write_text(LISTENER.format(slots=str(httpx.URL(url).copy_with(path="/slots"))))
    started = time.monotonic()
    command = [sys.executable, "-m", "pytest", "e.yaml", "--methodgen-fresh"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    tokens = sum(map(int, (folder / "counts.txt").read_text().split()))
    print(f"| `{str(stream).lower()}` | {tokens} | {time.monotonic() - started:.0f} s |", flush=True)
    samples = (json.loads(path.read_bytes()) for path in folder.glob("results/e/*/samples/*.json"))
    return {sample["method_id"]: sample["generated"] for sample in samples}


def main(folder: Path, methods: int) -> None:
    print("| `llm.stream` | Tokens generated | Time |\n|---|---|---|")
    with llama_server() as url:
        whole, streamed = (run(folder / str(stream), url, methods, stream=stream) for stream in (False, True))
    print(f"Equal bodies: {sum(streamed[method] == body for method, body in whole.items())} of {len(whole)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
