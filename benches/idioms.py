#!/usr/bin/env python3
"""Count the launches and read-backs of common NumPy idioms, beside the most that each needs.

Each result is compared with NumPy's. The exit status is 1 if any idiom is over, or wrong.
A test can import `IDIOMS` and `measure`, which need no other file in this folder.
"""

import sys
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import gpuarray as xp


class Idiom(NamedTuple):
    most_launches: int
    most_reads: int
    # They leave their result in `r` or in an input.
    statements: str


class Outcome(NamedTuple):
    launches: int
    reads: int
    is_right: bool


IDIOMS = [
    # Through views
    Idiom(1, 0, "r = (a * b).T + 1"),
    Idiom(1, 0, "r = (a * b).reshape(-1)[::2] + 1"),
    Idiom(1, 0, "r = (a * b)[::-1, 3:9] + 1"),
    Idiom(1, 0, "r = xp.diff(a * b, axis=0)"),
    Idiom(1, 0, "r = xp.roll(xp.roll(a * b, 1, 0), -1, 1) + a"),
    Idiom(1, 0, "r = xp.pad(a * b, 1)"),
    Idiom(1, 0, "d = p[:, None] - p; r = (d[..., 0] ** 2 + d[..., 1] ** 2).sum(1); del d"),
    # Masks
    Idiom(1, 0, "a[m] += 1"),
    Idiom(1, 0, "a[m] = a[m] * 2 + b[m]"),
    Idiom(1, 0, "a[a < 0] = 0; a *= 2"),
    Idiom(2, 0, "r = a[m].mean()"),
    # Writes into parts
    Idiom(1, 0, "a[5, 1:-1] += a[4, 1:-1] + 1"),
    Idiom(1, 0, "a[2, 3] /= 7"),
    Idiom(1, 0, "a[0] = b.sum(1)"),
    Idiom(1, 0, "a[9, 4] -= b[9, :4] @ b[:4, 4]"),
    Idiom(1, 0, "a[9, :20] += 2 * b[9, 3] * v[:20]"),
    Idiom(1, 0, "a[:, 96:] -= a[:, :32]"),
    Idiom(1, 0, "a[0] = 1; a[-1] = 2; a[1:-1, 0] = 3; a[1:-1, -1] = 4"),
    Idiom(1, 0, "r = xp.zeros_like(a); r[1:-1, 1:-1] = a[2:, 1:-1] - a[:-2, 1:-1]; r += b"),
    Idiom(4, 0, "for i in range(100): v[i] = i"),
    # Side by side
    Idiom(1, 0, "r = a + b, a - b"),
    Idiom(1, 0, "a *= 0.5; v *= 0.5; p *= 0.5"),
    Idiom(1, 0, "r = a.sum(1), (a * b).max(1)"),
]


def inputs(module: ModuleType) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    a, b, v, p = (
        rng.integers(-9, 9, shape).astype("float32")
        for shape in ((128, 128), (128, 128), 128, (200, 3))
    )
    return {name: module.array(value) for name, value in dict(a=a, b=b, v=v, p=p, m=b > 0).items()}


def results(names: dict[str, Any]) -> list[Any]:
    r = names.get("r", ())
    return [*(r if isinstance(r, tuple) else [r]), *(names[name] for name in "abvp")]


def measure(idiom: Idiom) -> Outcome:
    """Runs the statements on the default device, and in NumPy."""
    ours, theirs = inputs(xp) | dict(xp=xp), inputs(np) | dict(xp=np)
    xp.synchronize()
    before = xp.default_device().stats()
    exec(idiom.statements, ours)
    xp.eval(*results(ours))
    after = xp.default_device().stats()
    launches, read = (after[key] - before[key] for key in ("launches", "bytes_downloaded"))
    exec(idiom.statements, theirs)
    pairs = zip(results(ours), results(theirs), strict=True)
    return Outcome(
        launches, -(-read // 8), all(np.allclose(got.get(), want) for got, want in pairs)
    )


def main() -> int:
    failed = 0
    for idiom in IDIOMS:
        launches, reads, is_right = measure(idiom)
        is_over = launches > idiom.most_launches or reads > idiom.most_reads
        verdict = "WRONG" if not is_right else "over" if is_over else "ok"
        failed += verdict != "ok"
        print(
            f"{verdict:6}{launches:4} of {idiom.most_launches} launches,"
            f"{reads:2} of {idiom.most_reads} reads  {idiom.statements}"
        )
    print(f"{len(IDIOMS) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
