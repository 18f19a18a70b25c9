"""A sentence-embedding model, run by ONNX Runtime. Importing this needs the `embeddings` extra."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.hub import folder_with
from pytest_methodgen.llm.text import well_formed
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.store.cache import cache_dir, large_file_digest, mark_used
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import fingerprint

Vectors = NDArray[np.float32]

_KEY = "embedding_model"
_FILES = ["onnx/model.onnx", "tokenizer.json"]
_MOST_TOKENS = 128
_BATCH = 32
_ON_THE_CPU = ["CPUExecutionProvider"]


def _options(level: onnxruntime.GraphOptimizationLevel) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = core_count()
    options.log_severity_level = 3
    return options


class Embedder:
    """An embedder turns texts into vectors. Creating one loads the model, and downloads it first if necessary."""

    def __init__(self, name: str) -> None:
        folder = folder_with(name, _FILES, key=_KEY)
        self.identity = str(large_file_digest(folder / _FILES[0]))
        try:
            options = _options(onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
            self._session = onnxruntime.InferenceSession(self._optimised(folder / _FILES[0]), options, _ON_THE_CPU)
            self._tokenizer = Tokenizer.from_file(str(folder / _FILES[1]))
        except Exception as error:  # neither library's errors have a narrower base
            raise ConfigError(f"{_KEY}: {name} needs a readable {' and '.join(_FILES)} ({error}).") from error
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()

    def _optimised(self, model: Path) -> Path:
        """Return a cached copy whose graph is optimised and whose weights can be mapped. That loads much sooner."""

        def write(folder: Path) -> None:
            options = _options(onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
            options.optimized_model_filepath = str(folder / model.name)
            options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights.bin")
            onnxruntime.InferenceSession(model, options, _ON_THE_CPU)

        target = cache_dir("models") / fingerprint(self.identity, onnxruntime.__version__)
        return mark_used(cached_folder(target, write)) / model.name

    def embed(self, texts: Sequence[str], on_batch: Callable[[int], None] = lambda count: None) -> Vectors:
        """Return a unit vector for each text: the normalised mean of its tokens' vectors."""
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))  # so that little is padded
        batches = []
        for start in range(0, len(order), _BATCH):
            batches.append(self._batch([well_formed(texts[at]) for at in order[start : start + _BATCH]]))
            on_batch(len(batches[-1]))
        vectors: Vectors = np.concatenate(batches)[np.argsort(order)]
        return vectors

    def _batch(self, texts: list[str]) -> Vectors:
        encoded = self._tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], dtype=np.int64)
        mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()})[
            0
        ]
        summed = (tokens * mask[:, :, None]).sum(axis=1)
        vectors: Vectors = (summed / np.linalg.norm(summed, axis=1, keepdims=True)).astype(np.float32)
        return vectors
