"""Runs a model on the CPU with ONNX Runtime.

Writing a token means reading all the weights, so several replies are written side by side for little more than the
cost of one. Prompts are read one at a time, and a start that an earlier prompt shared is copied from that one.
"""

import operator
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from pytest_methodgen.llm.engine.architecture import Architecture
from pytest_methodgen.llm.engine.graph import GRAPH_FILE
from pytest_methodgen.llm.engine.sampling import Sampler, Sampling

CHUNK_TOKENS = 128
"""Prompts are read and shared in chunks with fixed borders, so a reply is the same whatever was asked before it."""
_MOST_CACHE_BYTES = 1 << 30


@dataclass
class Job:
    """A job is one prompt for the engine to continue."""

    prompt: list[int]
    seed: int
    take: Callable[[int], bool]
    """The engine hands each new token to this function, which returns true when it wants no more."""
    seconds: float = 0.0
    """The engine adds this job's share of its time here."""


class CpuEngine:
    """This engine runs a model on the CPU. It keeps the last batch's attention cache, so later prompts can reuse it."""

    def __init__(self, model: Architecture, folder: Path, threads: int) -> None:
        """Load the model's graph from `folder`."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Errors are raised, and need not be printed too.
        # Idle threads would otherwise spin on the cores that the judge needs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(str(folder / GRAPH_FILE), options, ["CPUExecutionProvider"])
        self._model = model
        self._start_batch(0, 0)

    def run(self, jobs: Sequence[Job], sampling: Sampling, max_tokens: int) -> None:
        """Continue all the prompts, until each job has enough. No job may take more than `max_tokens`."""
        model, length = self._model, max(len(job.prompt) for job in jobs) + max_tokens
        size = max(1, _MOST_CACHE_BYTES // (2 * model.layers * model.key_heads * length * model.head_size * 4))
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            self._write(batch, self._read(batch, length), sampling)

    def logits(self, prompt: list[int]) -> NDArray[np.float32]:
        """Return the logits after each token of a text, for comparing this engine with another."""
        self._start_batch(1, len(prompt))
        chunks = ((start, prompt[start : start + CHUNK_TOKENS]) for start in range(0, len(prompt), CHUNK_TOKENS))
        return np.concatenate([self._forward(0, [chunk], [start], range(len(chunk)))[0] for start, chunk in chunks])

    def _start_batch(self, rows: int, length: int) -> None:
        model = self._model
        self._cache = np.zeros((2 * model.layers, rows, model.key_heads, length, model.head_size), np.float32)
        self._prompts: list[list[int]] = []
        """Each row of the cache starts with the keys and values of the prompt at the same index here."""
        angles = np.outer(np.arange(length), model.rotary_frequencies())
        self._rotations = {"cosines": np.cos(angles).astype(np.float32), "sines": np.sin(angles).astype(np.float32)}

    def _read(self, jobs: Sequence[Job], length: int) -> NDArray[np.float32]:
        """Read each prompt into a row of a new cache, and give the logits of each reply's first token."""
        known = [(prompt, self._cache[:, row]) for row, prompt in enumerate(self._prompts)]
        self._start_batch(len(jobs), length)
        firsts = []
        for row, job in enumerate(jobs):
            started, prompt, shared = time.monotonic(), job.prompt, 0
            if known:
                other, cache = max(known, key=lambda entry: _shared_length(entry[0], prompt))
                shared = _shared_length(other, prompt)
                self._cache[:, row, :, :shared] = cache[:, :, :shared]
            for start in range(shared, len(prompt), CHUNK_TOKENS):
                logits = self._forward(row, [prompt[start : start + CHUNK_TOKENS]], [start])
            firsts.append(logits[0, 0])
            known.append((prompt, self._cache[:, row]))
            self._prompts.append(prompt)
            job.seconds += time.monotonic() - started
        return np.stack(firsts)

    def _write(self, jobs: Sequence[Job], logits: NDArray[np.float32], sampling: Sampling) -> None:
        """Write a token of every reply at each step. The unfinished replies keep to the first rows of the cache."""
        writing = [(job, Sampler(sampling, job.seed)) for job in jobs]
        written = 0
        while True:
            started = time.monotonic()
            tokens = [sampler.next_token(row) for (_, sampler), row in zip(writing, logits, strict=True)]
            for row in reversed(range(len(writing))):
                if writing[row][0].take(tokens[row]):
                    last = len(writing) - 1
                    if row != last:
                        self._cache[:, row], self._prompts[row] = self._cache[:, last], self._prompts[last]
                        writing[row], tokens[row] = writing[last], tokens[last]
                    del writing[last], tokens[last]
            if not writing:
                return
            starts = [len(job.prompt) + written for job, _ in writing]
            logits = self._forward(0, [[token] for token in tokens], starts)[:, 0]
            written += 1
            for job, _ in writing:
                job.seconds += (time.monotonic() - started) / len(writing)

    def _forward(
        self, first_row: int, tokens: list[list[int]], starts: list[int], wanted: Sequence[int] = (-1,)
    ) -> NDArray[np.float32]:
        """Add tokens to neighbouring cache rows, each at its start, and return the logits at the `wanted` positions."""
        positions = np.add.outer(starts, np.arange(len(tokens[0])))
        inputs = self._rotations | {
            "tokens": np.array(tokens, np.int64),
            "positions": positions.astype(np.int64),
            "last_positions": positions[:, -1].astype(np.int32),
            "longest": np.array([positions.max() + 1], np.int32),
            "wanted": np.array(wanted, np.int64),
        }
        binding = self._session.io_binding()
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        binding.bind_output("logits")
        for number, cache in enumerate(self._cache[:, first_row : first_row + len(tokens)]):
            # With one buffer for both, attention appends in place instead of copying the cache at every step.
            buffer = onnxruntime.OrtValue.ortvalue_from_numpy(cache)
            binding.bind_ortvalue_input(f"past{number}", buffer)
            binding.bind_ortvalue_output(f"present{number}", buffer)
        self._session.run_with_iobinding(binding)
        return np.array(binding.get_outputs()[0].numpy(), np.float32)


def _shared_length(earlier: list[int], prompt: list[int]) -> int:
    """Count the tokens that can be copied. The prompt's last one never is, since its logits are needed."""
    common = sum(1 for _ in takewhile(bool, map(operator.eq, earlier, prompt[:-1])))
    return common // CHUNK_TOKENS * CHUNK_TOKENS
