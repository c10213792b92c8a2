"""What `_core` asks of Python about Ctrl-C, while it is in a long call."""

from __future__ import annotations

import signal
import sys
import threading


def is_main_thread() -> bool:
    """Whether signal handlers run on this thread."""
    return threading.get_ident() == threading.main_thread().ident


def has_default_handler() -> bool:
    """Whether Ctrl-C is sure to raise KeyboardInterrupt."""
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def run_handler() -> None:
    """Does what Python would have done with the SIGINT that the call has taken from it."""
    if callable(handler := signal.getsignal(signal.SIGINT)):
        handler(signal.SIGINT, sys._getframe().f_back)
