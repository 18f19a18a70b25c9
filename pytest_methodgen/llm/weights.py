"""Reads a model's safetensors files, one tensor at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (importing it teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from pytest_methodgen.errors import ConfigError

_UNQUANTISED = ("F32", "F16", "BF16")


class Weights:
    """This mapping gives the tensors of all of a model's files, by name and as float32."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._readers: dict[str, Any] = {}
        for file in files:
            try:
                reader: Any = safe_open(file, framework="numpy")
            except SafetensorError as error:
                raise ConfigError(
                    f"{file} is not a whole safetensors file. Download it again; in a git clone, run `git lfs pull`."
                ) from error
            self._readers |= dict.fromkeys(reader.keys(), reader)

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self._readers:
            raise ConfigError(f"The model's weights have no tensor {name}. Check that they belong to its config.json.")
        reader = self._readers[name]
        if (kind := reader.get_slice(name).get_dtype()) not in _UNQUANTISED:
            raise ConfigError(f"The tensor {name} holds {kind} weights. Use the unquantised model, or a server.")
        return np.asarray(reader.get_tensor(name), dtype=np.float32)
