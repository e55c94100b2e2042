"""Owning the library's handles, so that no order of calls or threads can misuse one."""

import inspect
import os
import threading
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _library
from ._errors import RenderWarning, UsageError


def _destroy(noun: str, address: int, process: int, _kept_alive: object) -> None:
    if os.getpid() == process:
        _library.call(f"{noun}_destroy", address)


class Handle:
    """Entering it gives its address, which is that thread's until it leaves."""

    def __init__(self, noun: str, address: int, kept_alive: object = None) -> None:
        self._noun = noun
        self._address = address
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._closing = threading.RLock()
        self._finalizer = weakref.finalize(self, _destroy, noun, address, self._process, kept_alive)
        # A daemon thread may still be using it then. Drivers' processes end with this one.
        self._finalizer.atexit = False

    def __enter__(self) -> int:
        if self._noun == "renderer" and os.getpid() != self._process:
            raise UsageError("a renderer does not survive a fork; make one in each process")
        self._lock.acquire()
        if not self._finalizer.alive:
            self._lock.release()
            raise UsageError(f"the {self._noun} is closed")
        return self._address

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {self._noun} of Tessera cannot be copied or pickled")

    def call(self, verb: str, *arguments: Any) -> Any:
        with self as address:
            return _library.call(f"{self._noun}_{verb}", address, *arguments)

    def call_from_any_thread(self, verb: str) -> None:
        """Does not wait for other calls, and does nothing once it is closed."""
        with self._closing:
            if self._finalizer.alive and os.getpid() == self._process:
                _library.call(f"{self._noun}_{verb}", self._address)

    def close(self) -> None:
        with self._lock, self._closing:
            self._finalizer()


def warn_caller(message: str) -> None:
    """Gives the warning the place of the user's own call."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RenderWarning, stacklevel=level)


class Warnings:
    """Holds the library's warnings until its call has returned, as a callback must not raise."""

    def __init__(self, warn: "Callable[[str], None] | None") -> None:
        self._warn = warn or warn_caller
        pending: list[str] = []
        self._pending = pending
        self.callback = _library.Warn(lambda _, text: pending.append(_library.decode(text)))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        while self._pending:
            self._warn(self._pending.pop(0))
