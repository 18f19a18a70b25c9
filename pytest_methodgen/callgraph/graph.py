"""A call graph, and its folder."""

import importlib
import json
import os
import pickle
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.records import FORMAT_VERSION
from pytest_methodgen.store.files import whole, write_text

_REMEDY = "Make it with `methodgen callgraph build`."


@dataclass(frozen=True)
class CallGraph:
    """A call graph has a vertex for each method, and edges that count the calls between them.

    `build_graph` makes one, `save` writes it to a folder, and `load_call_graph` reads it back.
    """

    vertex_ids: list[str]
    vertex_meta: list[dict[str, Any]]
    adjacency: Any
    """The adjacency is a SciPy sparse array. The value at [i, j] is how many calls method i makes to method j."""
    notes: dict[str, Any] = field(default_factory=dict)

    def to_dense(self) -> NDArray[np.int64]:
        return np.asarray(self.adjacency.toarray())

    def to_torch(self) -> Any:
        """Return the adjacency matrix as a coalesced sparse COO tensor."""
        torch, edges = _torch("to_torch()"), self.adjacency.tocoo()
        places = torch.from_numpy(np.array([edges.row, edges.col], dtype=np.int64))
        return torch.sparse_coo_tensor(
            places, torch.from_numpy(edges.data), edges.shape, check_invariants=True
        ).coalesce()

    def save(self, folder: Path) -> list[str]:
        """Write the graph into `folder`, and return the names of the files."""
        if (folder / "adjacency.pt").exists():  # it would be left behind, and no longer match the vertices
            _torch(f"Replacing {folder / 'adjacency.pt'}")
        vertices = {"vertex_ids": self.vertex_ids, "vertex_meta": self.vertex_meta}
        write_text(folder / "vertices.json", json.dumps({"format_version": FORMAT_VERSION, **self.notes, **vertices}))
        with whole(folder / "adjacency.npz") as partial, partial.open("wb") as stream:
            sparse.save_npz(stream, self.adjacency)
        try:
            torch = _torch("adjacency.pt")
        except ConfigError:
            return ["vertices.json", "adjacency.npz"]
        with whole(folder / "adjacency.pt") as partial, partial.open("wb") as stream:
            torch.save(self.to_torch(), stream)
        return ["vertices.json", "adjacency.npz", "adjacency.pt"]


@dataclass(frozen=True)
class StoredGraph:
    """A stored graph holds what a folder's files contain, sound or not, so that it can be checked before use."""

    vertex_ids: list[str]
    vertex_meta: list[dict[str, Any]]
    notes: dict[str, Any]
    shape: tuple[int, ...]
    is_sparse: bool
    rows: NDArray[Any]
    columns: NDArray[Any]
    weights: NDArray[Any]

    def checks(self) -> dict[str, bool]:
        size, places = len(self.vertex_ids), np.concatenate([self.rows, self.columns])
        return {
            "the matrix has a row and a column for each vertex": self.shape == (size, size),
            "weights are int64": self.weights.dtype == np.int64,
            "the matrix is sparse": self.is_sparse,
            "weights are positive": bool((self.weights > 0).all()),
            "indices are in bounds": bool(((places >= 0) & (places < size)).all()),
            "each vertex has its metadata": [meta.get("vertex_id") for meta in self.vertex_meta] == self.vertex_ids,
            "vertex ids are unique": len(set(self.vertex_ids)) == size,
        }

    def graph(self) -> CallGraph:
        matrix = sparse.coo_array((self.weights, (self.rows, self.columns)), shape=self.shape)
        return CallGraph(self.vertex_ids, self.vertex_meta, matrix.tocsr(), self.notes)


def load_call_graph(folder: str | os.PathLike[str]) -> CallGraph:
    """Read a graph that `methodgen callgraph build` or the original pipeline wrote. No code in its files is run."""
    stored = read_graph(Path(folder))
    if failed := [name for name, holds in stored.checks().items() if not holds]:
        raise ConfigError(f"The call graph in {folder} fails the check that {failed[0]}. {_REMEDY}")
    return stored.graph()


def read_graph(folder: Path) -> StoredGraph:
    path = folder / "vertices.json"
    try:
        notes = json.loads(path.read_bytes())
        ids, meta = list(notes.pop("vertex_ids")), list(notes.pop("vertex_meta"))
        if not all(isinstance(one, str) for one in ids) or not all(isinstance(one, dict) for one in meta):
            raise ValueError("a vertex has the wrong type")
        is_torch = (folder / "adjacency.pt").exists() and not (folder / "adjacency.npz").exists()
        path = folder / ("adjacency.pt" if is_torch else "adjacency.npz")
        return StoredGraph(ids, meta, notes, *(_read_torch(path) if is_torch else _read_scipy(path)))
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ConfigError(f"{folder} has no {path.name}. {_REMEDY}") from error
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        EOFError,
        RuntimeError,
        pickle.UnpicklingError,
        zipfile.BadZipFile,
    ) as error:
        raise ConfigError(f"{path} is damaged, or is no part of a call graph. {_REMEDY}") from error


Entries = tuple[tuple[int, ...], bool, NDArray[Any], NDArray[Any], NDArray[Any]]


def _read_scipy(path: Path) -> Entries:
    """Read a SciPy matrix file with NumPy alone, because SciPy refuses some flaws that `check` must be able to name."""
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
        arrays = dict(stored)
    if "format" not in arrays:
        return _dense(*arrays.values())
    shape, form = tuple(arrays["shape"].tolist()), arrays["format"].astype(str).item()
    if form == "coo":
        rows, columns = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
    else:
        outer = np.repeat(np.arange(len(arrays["indptr"]) - 1), np.diff(arrays["indptr"]))
        rows, columns = {"csr": (outer, arrays["indices"]), "csc": (arrays["indices"], outer)}[form]
    if not len(rows) == len(columns) == len(arrays["data"]):
        raise ValueError("the arrays differ in length")
    return shape, True, rows, columns, arrays["data"]


def _read_torch(path: Path) -> Entries:
    tensor = _torch(f"{path}, with no adjacency.npz beside it,").load(path, weights_only=True, map_location="cpu")
    if not tensor.is_sparse:
        return _dense(tensor.numpy())
    rows, columns = tensor._indices().numpy()
    return tuple(tensor.shape), True, rows, columns, tensor._values().numpy()


def _dense(matrix: NDArray[Any]) -> Entries:
    rows, columns = matrix.nonzero()
    return matrix.shape, False, rows, columns, matrix[rows, columns]


def _torch(feature: str) -> ModuleType:
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        remedy = 'In your clone of pytest-methodgen, run: pip install ".[torch]"'
        raise ConfigError(f"{feature} needs the `torch` extra. {remedy}") from error
