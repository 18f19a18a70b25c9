"""Converts a model once, and loads the engine with it."""

import os
from pathlib import Path

import psutil

from pytest_methodgen.errors import ConfigError, ModelUnavailableError
from pytest_methodgen.llm.engine.architecture import Architecture
from pytest_methodgen.llm.engine.cpu import CpuEngine
from pytest_methodgen.llm.engine.graph import write_graph
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.store.cache import cache_dir, mark_used
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import file_digest, fingerprint

_MOST_THREADS = 8


def load_engine(source: Path, digest: str, threads: int) -> CpuEngine:
    """Return an engine for the model in `source`. `digest` identifies the model's weights."""
    try:
        model = Architecture(source)
        return CpuEngine(model, _converted(model, digest), threads)
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(
            f"Cannot convert the model in {source}: {error!r}. Check that its config.json fits its weights."
        ) from error
    except (MemoryError, RuntimeError) as error:
        raise ModelUnavailableError(
            f"Cannot load the model in {source}: {error}. Free some memory, or use a smaller model."
        ) from error


def _converted(model: Architecture, digest: str) -> Path:
    # The key holds the converter's own source, so that a release which converts otherwise converts again.
    sources = [file_digest(Path(__file__).with_name(name)) for name in ("architecture.py", "granite.py", "graph.py")]
    target = cache_dir("models") / fingerprint(digest, sources)
    try:
        return mark_used(cached_folder(target, lambda folder: write_graph(model, folder)))
    except OSError as error:
        raise ModelUnavailableError(
            f"Cannot write the converted model to {target}: {error}. Free some space, or set METHODGEN_CACHE_DIR."
        ) from error


def thread_count(most_at_once: int | None) -> int:
    """Return this process's share of the cores. More threads than that would spin against each other."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(chosen))
    cores = min(psutil.cpu_count(logical=False) or 1, core_count())
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    return max(1, min(cores // min(workers, most_at_once or workers), _MOST_THREADS))
