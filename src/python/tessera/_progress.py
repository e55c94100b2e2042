"""How far a render is, and the bar that shows it."""

import sys
import time
from dataclasses import dataclass

_BAR_WIDTH = 30
_QUIET_SECONDS = 0.3


@dataclass(frozen=True)
class Progress:
    running: bool
    share: float  # Of the whole render, from 0 to 1.
    frame: int
    spp: int  # What each pixel of that frame has.
    activity: str  # What it is doing instead of sampling; or "".
    seconds_left: "float | None"
    files: tuple[str, ...]  # Those that it has finished since the last Progress.

    def __str__(self) -> str:
        if self.activity:
            return f"{self.activity}..."
        bar = ("#" * round(self.share * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
        left = "" if self.seconds_left is None else f"  {self.seconds_left:.0f} s left"
        return f"[{bar}] {self.share:4.0%}  {self.spp} spp{left}"


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressBar:
    """One line of standard error, which a short render never shows."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        if progress.running and time.monotonic() > self._start + _QUIET_SECONDS:
            self._show(str(progress))

    def clear(self) -> None:
        if self._width:
            self._show("")
            print(end="\r", file=sys.stderr, flush=True)

    def _show(self, line: str) -> None:
        print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
        self._width = len(line)
