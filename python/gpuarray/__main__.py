"""Lists the devices, and why any backend cannot be used. A star marks the default device."""

from __future__ import annotations

import argparse
import sys

from gpuarray import Device, DeviceError, UnsupportedError, __version__, _core, devices


def list_devices() -> None:
    """Prints a line for each device."""
    try:
        default = _core.device(None)
    except DeviceError as error:
        default = None
        print(f"There is no default device: {error}")
    for name, found in _core.survey().items():
        if isinstance(found, str):
            print(f"  {name:<11} unavailable: {found}")
            continue
        info, mark = found.info, "*" if found == default else " "
        limits = f"{info['total_memory'] / 2**30:.1f} GiB, {info['compute_units']} compute units"
        limits += "" if info["has_f64"] else ", no float64"
        print(f"{mark} {name:<11} {info['name']} ({limits})")


def check(device: Device) -> bool:
    """Prints the verdict of each known-answer test, and says whether none failed."""
    print(f"\n{device}: {device.info['driver'] or device.info['name']}")
    is_right = True
    for test in _core.known_answer_tests():
        # The name goes out first, so that it shows which test a driver crashed in.
        print(f"  {test:<24}", end="", flush=True)
        try:
            _core.check_answers(device, test)
            print("ok")
        except UnsupportedError as error:
            print(f"skipped: {error}")
        except (RuntimeError, ValueError, MemoryError) as error:
            print(f"FAILED: {error}")
            is_right = False
    return is_right


def main() -> None:
    """Exits with 1 if a test fails."""
    parser = argparse.ArgumentParser(prog="python -m gpuarray", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="also run the known-answer tests on each device"
    )
    checks = parser.parse_args().check
    list_devices()
    if checks:
        print(f"gpuarray {__version__} on {sys.platform}")
        verdicts = [check(device) for device in devices()]
        sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
