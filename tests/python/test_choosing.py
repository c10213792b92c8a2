"""Each GPU gets the NVRTC that suits it, and a GPU that is passed over is reported once."""

import ctypes.util
import shutil
import subprocess
import sys

import pytest
from stand_ins import add_driver, add_nvrtc, run_with

import gpuarray as xp

needs_stand_ins = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc") or bool(ctypes.util.find_library("nvrtc")),
    reason="needs Linux with a C compiler and no CUDA toolkit",
)
DRIVERS = "for device in xp.devices()[:-1]: print(device.info['driver'])"
USES_THE_DEFAULT = "xp.zeros(3); xp.ones(3); print(xp.default_device())"


@needs_stand_ins
@pytest.mark.parametrize(
    ("driver", "gpus", "toolkits", "wheels", "chosen"),
    [
        (12_090, [86], [(11, 8)], [(12, 9)], ["12.9"]),
        (13_000, [61], [(13, 0)], [(12, 9)], ["12.9"]),
        (12_040, [86], [(13, 0)], [(12, 9)], ["12.9"]),
        (13_000, [86, 61], [], [(12, 9), (13, 1)], ["13.1", "12.9"]),
        (13_000, [61, 86], [(12, 4)], [(13, 0)], ["12.4", "13.0"]),
        (13_000, [86], [(13, 0)], [(13, 2)], ["13.2"]),
        (13_000, [86], [(13, 2)], [(13, 0)], ["13.2"]),
        # A GPU that NVRTC does not know takes PTX, which must be no newer than the driver.
        (13_000, [120], [(12, 9)], [(13, 2)], ["12.9"]),
    ],
)
def test_each_gpu_takes_the_newest_nvrtc_that_suits(
    tmp_path, driver, gpus, toolkits, wheels, chosen
):
    add_driver(tmp_path, driver, gpus)
    for version in toolkits:
        add_nvrtc(tmp_path, *version, as_wheel=False)
    for version in wheels:
        add_nvrtc(tmp_path, *version, as_wheel=True)
    drivers = run_with(tmp_path, DRIVERS).stdout.splitlines()
    assert [name.partition(" with NVRTC ")[2] for name in drivers] == chosen


@needs_stand_ins
@pytest.mark.parametrize(
    ("driver", "wheel", "words"),
    [
        ({"version": 13_000}, None, ["NVRTC", "gpuarray-rs[cuda13]"]),
        ({"version": 13_000, "gpus": [61]}, 13, ["sm_61", "gpuarray-rs[cuda12]"]),
        ({"version": 12_040}, 13, ["this driver", "gpuarray-rs[cuda12]"]),
        ({"version": 11_080}, 12, ["CUDA 11", "update the driver"]),
        ({"version": 13_000, "status": 803}, 13, ["it is broken", "nvidia-smi"]),
    ],
)
def test_a_gpu_that_is_passed_over_gives_one_warning(tmp_path, driver, wheel, words):
    add_driver(tmp_path, **driver)
    if wheel:
        add_nvrtc(tmp_path, wheel, 0, as_wheel=True)
    done = run_with(tmp_path, USES_THE_DEFAULT, PYTHONWARNINGS="always")
    assert (done.stdout, done.stderr.count("DeviceWarning")) == ("cpu\n", 1)
    assert all(word in done.stderr for word in words), done.stderr
    assert run_with(tmp_path, USES_THE_DEFAULT, GPUARRAY_DEVICE="cpu").stderr == ""


@needs_stand_ins
def test_a_driver_with_no_gpu_gives_no_warning(tmp_path):
    add_driver(tmp_path, 13_000, status=100)
    done = run_with(tmp_path, USES_THE_DEFAULT)
    assert (done.stdout, done.stderr) == ("cpu\n", "")


def test_the_check_gives_a_verdict_for_each_test_on_each_device():
    report = subprocess.check_output([sys.executable, "-m", "gpuarray", "--check"], text=True)
    verdicts = [line.split()[1:] for line in report.splitlines() if line.startswith("  scans ")]
    assert verdicts == [["ok"]] * len(xp.devices())
