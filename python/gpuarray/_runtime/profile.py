"""What a device ran, how long that took, and which lines asked for it."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple, Self

from gpuarray import _core
from gpuarray._support.types import DeviceLike

__all__ = ["Profile", "ProfileRecord", "profile"]


class ProfileRecord(NamedTuple):
    """One fused kernel, call of a library, raw kernel or transfer. Times are in seconds.

    `name` is the template, library or raw kernel, and `label` says what it fuses. `locations` has
    the file and line of each statement that asked for that. `start` counts from the start of the
    profile. A raw kernel's `bytes` are not known, and count as 0.
    """

    activity: Literal["kernel", "raw kernel", "upload", "download"]
    name: str
    label: str
    locations: tuple[tuple[str, int], ...]
    start: float
    device_time: float
    compile_time: float
    launches: int
    bytes: int
    gigabytes_per_second: float | None


class Profile:
    """What `profile` gives. After its `with` block it prints as a table, the slowest row first."""

    def __init__(self, device: DeviceLike = None) -> None:
        self._device = _core.device(device)
        self._profiler: _core.Profiler | None = None
        self._recording: _core.Recording | None = None
        self._state = "has not started; use it in a `with` statement"

    def __enter__(self) -> Self:
        self._profiler = _core.Profiler(self._device)
        self._recording, self._state = None, "is still running; read it after its `with` block"
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        profiler, self._profiler = self._profiler, None
        if profiler is None:
            return
        self._state = "was ended by an exception, and has no records"
        if kind is None:
            self._recording = profiler.finish()
        else:
            # The deferred work may be what failed, or what Ctrl-C was meant to stop.
            profiler.abandon()

    def _finished(self) -> _core.Recording:
        if self._recording is None:
            raise RuntimeError(f"the profile of {self._device} {self._state}")
        return self._recording

    @property
    def records(self) -> list[ProfileRecord]:
        """Each kernel and transfer, in the order in which they ran."""
        return [ProfileRecord(*fields) for fields in self._finished().records()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline in Chrome's trace format, which Perfetto and chrome://tracing show."""
        self._finished().save(os.fsdecode(path))

    def __repr__(self) -> str:
        if self._recording is None:
            return f"<the profile of {self._device} {self._state}>"
        return self._recording.table()


def profile(device: DeviceLike = None) -> Profile:
    """Records all that a device does within a `with` block, for any thread.

    Both ends of the block synchronize. So earlier work is left out, and work that is deferred
    within it is counted. A device has one profile at a time, and a second raises ValueError.

    >>> x = gpuarray.asarray([1.0, 4.0], dtype="float32")
    >>> with gpuarray.profile() as p:
    ...     y = gpuarray.sqrt(x) + 1
    >>> [(record.name, record.bytes) for record in p.records]
    [('map', 16)]
    """
    return Profile(device)
