"""The chance that at least one of k generations passes."""

from math import comb


def pass_at_k(n: int, c: int, k: int) -> float | None:
    """Return the unbiased estimate from `n` generations of which `c` passed, or None if there are fewer than `k`."""
    if k < 1 or not 0 <= c <= n:
        raise ValueError(f"pass@k needs k >= 1 and 0 <= c <= n, but got n={n}, c={c}, k={k}")
    if k > n:
        return None
    draws = comb(n, k)
    return (draws - comb(n - c, k)) / draws
