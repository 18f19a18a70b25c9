"""Chooses an engine for this machine, and converts the model for it once."""

import os
from collections.abc import Callable
from pathlib import Path

import psutil

from pytest_methodgen.errors import ConfigError, ModelUnavailableError
from pytest_methodgen.llm.engines import cpu, ctranslate, graph
from pytest_methodgen.llm.engines.architecture import Architecture
from pytest_methodgen.llm.engines.protocol import Engine
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.store.cache import cache_dir, mark_used
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import file_digest, fingerprint

_MOST_THREADS = 8


def load_engine(source: Path, digest: str, threads: int) -> tuple[Engine, list[str]]:
    """Return an engine for the model in `source`, and any warnings. `digest` identifies the model's weights."""
    warnings = []
    try:
        model = Architecture(source)
        if ctranslate.has_gpu():
            try:
                return ctranslate.CTranslateEngine(
                    _converted(model, digest, ctranslate.write_model), threads, "cuda"
                ), []
            except RuntimeError as error:
                warnings.append(
                    f"The GPU cannot run the embedded model ({error}), so the CPU does. It needs CUDA 12 with cuBLAS, "
                    "and enough memory. To leave the GPU alone, set CUDA_VISIBLE_DEVICES to nothing."
                )
        if cpu.can_run(model):
            return cpu.CpuEngine(model, _converted(model, digest, graph.write_graph), threads), warnings
        return ctranslate.CTranslateEngine(_converted(model, digest, ctranslate.write_model), threads, "cpu"), warnings
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(
            f"Cannot convert the model in {source}: {error!r}. Check that its config.json fits its weights."
        ) from error
    except (MemoryError, RuntimeError) as error:
        raise ModelUnavailableError(
            f"Cannot load the model in {source}: {error}. Free some memory, or use a smaller model."
        ) from error


def _converted(model: Architecture, digest: str, write: Callable[[Architecture, Path], None]) -> Path:
    # The key holds the converter's own source, so that a release which converts otherwise converts again.
    sources = [Path(__file__).with_name(name) for name in ("architecture.py", "granite.py")]
    key = fingerprint(digest, [file_digest(file) for file in (*sources, Path(write.__code__.co_filename))])
    target = cache_dir("models") / key
    try:
        return mark_used(cached_folder(target, lambda folder: write(model, folder)))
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
