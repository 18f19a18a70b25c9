"""The real llama-server on loopback, serving a small real model."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from pytest_methodgen.llm.hub import weights_folder
from pytest_methodgen.store.cache import lock_for
from tests.support.gguf_writer import write_gguf

HUB_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVED_NAME = "smollm2-135m-instruct"
TOOLS = Path(__file__).resolve().parents[2] / ".tools"
_START_SECONDS = 180


@contextmanager
def llama_server(*, window: int = 2048) -> Iterator[str]:
    """Yields the server's /v1/completions URL once the model is loaded."""
    program = TOOLS / "bin" / "llama-server"
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing. Run tests/install-tools, as `make test` does.")
    model = _gguf()
    port = free_port()
    command = [program, "--model", model, "--alias", SERVED_NAME, "--host", "127.0.0.1", "--port", port]
    # One thread, because several spin against each other on a busy machine.
    command += ["--ctx-size", window, "--parallel", 1, "--threads", 1]
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            if not _becomes_healthy(server, port):
                raise RuntimeError(f"llama-server did not start:\n{Path(log.name).read_text(errors='replace')[-3000:]}")
            yield f"http://127.0.0.1:{port}/v1/completions"
        finally:
            server.kill()


def _gguf() -> Path:
    path = TOOLS / f"{SERVED_NAME}.q8_0.gguf"
    with lock_for(path):
        if not path.exists():
            partial = path.with_suffix(".partial")
            write_gguf(weights_folder(HUB_NAME, key="The tests' model"), partial)
            partial.replace(path)
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _becomes_healthy(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"http://127.0.0.1:{port}/health").is_success:
                    return True
            time.sleep(0.1)
    return False
