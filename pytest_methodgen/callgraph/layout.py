"""Placing vertices by forces: first the classes, as discs, and then each class's methods inside its disc.

One layout over thousands of methods is a hairball. This one keeps a class together, so that it can carry a name.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]

_SPACING = 1.5
"""A disc of n methods has a radius of this factor times the square root of n."""
_GAP = 3.0
_STEPS = 200
_INNER_STEPS = 40
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def lay_out(adjacency: Any, classes: NDArray[np.intp], packages: Sequence[int]) -> tuple[Points, Points, Floats]:
    """Return the position of each vertex, and the centre and radius of each class.

    `classes` gives each vertex's class, and `packages` each class's package.
    """
    size, linked = len(classes), ((adjacency + adjacency.T) > 0).astype(np.float64)
    membership = sparse.csr_array((np.ones(size), (classes, np.arange(size))))
    radii = _SPACING * np.sqrt(np.bincount(classes))
    centres = _discs(radii, np.log1p((membership @ linked @ membership.T).toarray()), np.array(packages))
    points = np.zeros(size, dtype=np.complex128)
    for number, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        own = np.flatnonzero(classes == number)
        points[own] = centre + _inside(linked[own][:, own].toarray(), radius)
    return points, centres, radii


def _spiral(count: int) -> Points:
    """Return `count` points that are spread evenly over the unit disc."""
    steps = np.arange(count)
    return np.asarray(np.sqrt((steps + 0.5) / count) * np.exp(1j * _GOLDEN_ANGLE * steps))


def _offsets(points: Points) -> tuple[Points, Floats]:
    offsets = points[:, None] - points[None, :]
    return offsets, np.abs(offsets) + 1e-9


def _discs(radii: Floats, calls: Floats, packages: NDArray[np.intp]) -> Points:
    """Return the centre of each class's disc.

    Calls and a shared package pull, and overlaps push. The pull fades, so that no overlap is left.
    """
    same = packages[:, None] == packages[None, :]
    pull = calls / (calls.sum(axis=1, keepdims=True) + 1) + 1.5 * same / same.sum(axis=1, keepdims=True)
    apart = radii[:, None] + radii[None, :] + _GAP * np.where(same, 1, 2.5)
    yielding = radii[None, :] ** 2 / (radii[:, None] ** 2 + radii[None, :] ** 2)
    extent, count = 1.6 * np.sqrt(((radii + _GAP) ** 2).sum()), packages.max() + 1
    rank = np.argsort(np.argsort(-np.bincount(packages, radii**2), kind="stable"))
    centres = extent * (_spiral(count)[rank[packages]] + 0.2 * _spiral(len(radii)))
    for step in range(_STEPS):
        strength = 0.12 * max(1 - step / (0.7 * _STEPS), 0)
        centres += strength * (pull @ centres - pull.sum(axis=1) * centres - 0.1 * centres)
        offsets, distances = _offsets(centres)
        centres += (offsets / distances * np.maximum(apart - distances, 0) * yielding).sum(axis=1)
    return np.asarray(centres - centres.mean())


def _inside(linked: Floats, radius: float) -> Points:
    """Place a class's methods in its disc by Fruchterman and Reingold's forces.

    A pull to the centre keeps the disc evenly filled.
    """
    points, limit = _spiral(len(linked)) * (radius - 1), radius - 1
    pull = linked / np.sqrt(np.maximum(linked.sum(axis=1), 1))[:, None]
    for heat in np.linspace(radius / 4, 0.05, _INNER_STEPS if linked.any() else 0):
        offsets, distances = _offsets(points)
        force = (offsets * (1 / np.maximum(distances, 0.1) ** 2 - 0.3 * pull)).sum(axis=1) - points * len(
            points
        ) / limit**2
        points += force * np.minimum(heat / (np.abs(force) + 1e-9), 1)
        points *= np.minimum(limit / (np.abs(points) + 1e-9), 1)
    return points
