"""The real llama-server and the real Ollama on loopback, serving a small real model."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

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
    port = free_port()
    arguments = ["--model", _gguf(), "--alias", SERVED_NAME, "--host", "127.0.0.1", "--port", port]
    # One thread, because several spin against each other on a busy machine.
    arguments += ["--ctx-size", window, "--parallel", 1, "--threads", 1]
    with _running("llama-server", arguments, f"http://127.0.0.1:{port}/health", {}):
        yield f"http://127.0.0.1:{port}/v1/completions"


@contextmanager
def ollama(*, window: int = 2048) -> Iterator[str]:
    """Yields the same URL of an Ollama that has a home folder of its own, and has imported the model."""
    host = f"127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "OLLAMA_HOST": host, "OLLAMA_MODELS": f"{home}/models", "OLLAMA_NO_CLOUD": "1"}
        (file := Path(home, "Modelfile")).write_text(
            f"FROM {_gguf()}\nPARAMETER num_ctx {window}\nPARAMETER num_thread 1\n"
        )
        with _running("ollama", ["serve"], f"http://{host}/api/version", variables):
            command = [TOOLS / "bin/ollama", "create", SERVED_NAME, "--file", file]
            subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
            yield f"http://{host}/v1/completions"


@contextmanager
def _running(name: str, arguments: list[object], health: str, variables: dict[str, str]) -> Iterator[None]:
    program = TOOLS / "bin" / name
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing. Run tests/install-tools, as `make test` does.")
    command, environment = list(map(str, [program, *arguments])), os.environ | variables
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            if not _becomes_healthy(server, health):
                raise RuntimeError(f"{name} did not start:\n{Path(log.name).read_text(errors='replace')[-3000:]}")
            yield
        finally:
            # Ollama runs each model in a child process.
            for process in psutil.Process(server.pid).children(recursive=True) if server.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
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


def _becomes_healthy(server: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(url).is_success:
                    return True
            time.sleep(0.1)
    return False
