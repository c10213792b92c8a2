"""Prints docs/coverage.md: which of NumPy's public names the installed gpuarray has."""

import operator
import textwrap
from collections.abc import Iterator

import numpy as np

import gpuarray

PARTS = """
    numpy numpy.ndarray numpy.emath numpy.fft numpy.linalg numpy.lib.stride_tricks numpy.polynomial
    numpy.random numpy.random.Generator numpy.random.RandomState numpy.testing
"""
HEAD = f"""\
# Coverage of NumPy

These are the public names of NumPy {np.__version__} that gpuarray has, and those that it lacks.
It has no strings, dates, records, objects, long doubles, masked arrays or `matrix`, and most of
the missing names serve those. [Python](python.md#differences-from-numpy) lists the differences in
behaviour.

`python .ci/numpy_coverage.py > docs/coverage.md` writes this page.

| Part | Present | Of |
|---|--:|--:|"""


def names_of(part: str) -> tuple[list[str], list[str]]:
    """NumPy's names in a module or a class, and those of them that are missing."""
    path = part.partition(".")[2]
    theirs, ours = (operator.attrgetter(path)(xp) if path else xp for xp in (np, gpuarray))
    names = sorted(name for name in set(getattr(theirs, "__all__", dir(theirs))) if name[0] != "_")
    return names, [name for name in names if not hasattr(ours, name)]


def lines() -> Iterator[str]:
    found = {part: names_of(part) for part in PARTS.split()}
    yield HEAD
    for part, (names, missing) in found.items():
        yield f"| `{part}` | {len(names) - len(missing)} | {len(names)} |"
    for part, (_, missing) in found.items():
        if missing:
            yield f"\n## Missing from `{part}`\n"
            yield textwrap.fill(", ".join(f"`{name}`" for name in missing), 100)


if __name__ == "__main__":
    print(*lines(), sep="\n")
