"""What the last render has to tell. The panels show it, and no file stores it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .tessera import Device, Image


@dataclass
class Status:
    notes: list[str] = field(default_factory=list)
    devices: list[Device] = field(default_factory=list)
    bottleneck: str = ""

    def take_notes(self, notes: Iterable[str]) -> list[str]:
        """Returns the new ones, which it has logged."""
        before, self.notes = set(self.notes), list(dict.fromkeys(notes))
        new = [note for note in self.notes if note not in before]
        for note in new:
            print(f"Tessera: {note}", flush=True)
        return new

    def take_figures(self, image: Image) -> None:
        self.devices, self.bottleneck = image.devices, image.bottleneck


status = Status()
