"""NVIDIA's libraries are found in its wheels, with no library path, and loaded on first use."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import add_driver

import gpuarray as xp

SCRIPT = """
import contextlib, json, re, sys
import gpuarray as xp
for step in sys.argv[1:]:
    exec(step)
    maps = open("/proc/self/maps").read()
    found = re.findall(r"/lib(nvrtc|cublas|cufft)\\.so", maps)
    print(json.dumps(sorted(set(found))))
"""


def need(*patterns: str) -> None:
    for pattern in patterns:
        if sys.platform != "linux" or not any(
            any(Path(p, "nvidia").glob(pattern)) for p in sys.path
        ):
            pytest.skip(f"no wheel has {pattern}")


def loaded_after(steps: list[str], library_path: str) -> list[list[str]]:
    environment = os.environ | {"LD_LIBRARY_PATH": library_path, "GPUARRAY_VENDOR_LIBS": "1"}
    command = [sys.executable, "-c", SCRIPT, *steps]
    output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("version", [12_090, 13_000])
def test_nvrtc_is_loaded_if_the_driver_can_run_it(tmp_path: Path, version: int) -> None:
    need("cu13/lib/libnvrtc.so.13")
    add_driver(tmp_path, version)
    if version >= 13_000:
        steps = ["", "xp.device('cuda')"]
        assert loaded_after(steps, str(tmp_path)) == [[], ["nvrtc"]]
    else:
        step = "with contextlib.suppress(xp.DeviceError): xp.device('cuda')"
        check = "assert '/nvidia/cu13/' not in maps"
        loaded_after([step, check], str(tmp_path))


def test_each_library_is_loaded_by_its_first_use() -> None:
    need("*/lib/libnvrtc.so.*", "*/lib/libcublas.so.*", "*/lib/libcufft.so.*")
    try:
        xp.device("cuda")
    except xp.DeviceError as error:
        pytest.skip(str(error))
    steps = [
        "",
        "a = xp.ones((512, 512), dtype=xp.float32, device='cuda'); assert a.sum() == 512 * 512",
        "assert (a @ a)[0, 0] == 512",
        "assert xp.fft.fftn(a.reshape(64, 64, 64).astype(xp.complex128))[0, 0, 0] == 512 * 512",
    ]
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    with_driver = ":".join(f for f in folders if f and any(Path(f).glob("libcuda.so*")))
    want = [[], ["nvrtc"], ["cublas", "nvrtc"], ["cublas", "cufft", "nvrtc"]]
    assert loaded_after(steps, with_driver) == want
