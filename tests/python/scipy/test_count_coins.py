"""The example that counts coins."""

import importlib
from pathlib import Path

import numpy as np
import pytest

Image = pytest.importorskip("PIL.Image")
theirs = pytest.importorskip("scipy.ndimage")


def test_the_example_finds_every_coin_as_scipy_does(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    example = importlib.import_module("count_coins")

    def run(name):
        example.main(str(tmp_path / name))
        lines = capsys.readouterr().out.splitlines()
        assert lines[0] == "24 coins"
        return np.loadtxt(lines[2:-1]), np.asarray(Image.open(tmp_path / name), int)

    table, picture = run("ours.png")
    area, radius = table[:, 3], table[:, 4]
    assert (np.pi * radius**2 > 0.75 * area).all(), "coins are round"

    class Host(np.ndarray):
        get = np.ndarray.__array__

    paint = example.paint
    monkeypatch.setattr(example, "xp", np)
    monkeypatch.setattr(example, "ndimage", theirs)
    monkeypatch.setattr(example, "paint", lambda *arrays: paint(*arrays).view(Host))
    wanted_table, wanted_picture = run("theirs.png")
    np.testing.assert_allclose(table, wanted_table, rtol=0.01)
    assert picture.shape == (606, 768, 3) and (abs(picture - wanted_picture) > 2).mean() < 1e-3
