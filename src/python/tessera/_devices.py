"""The machine's devices, and what each did for an image."""

from dataclasses import dataclass

from ._handle import Handle
from ._library import DeviceStruct, call, decode


@dataclass(frozen=True)
class Device:
    """`index` or `id` names it for the keyword `devices`. The id is stable from run to run."""

    index: int
    id: str
    name: str
    platform: str
    type: str  # "gpu", "cpu" or "accelerator".
    status: str  # "ok", "failed", "hung", "wrong" or "skipped".
    note: str  # Why it is not ok.
    samples: int
    share: float  # Of all the samples.
    busy_seconds: float


def read_devices(address: int) -> list[Device]:
    entries: list[DeviceStruct] = []
    while entry := call("devices_get", address, len(entries)):
        entries.append(entry.contents)
    total = max(sum(entry.samples for entry in entries), 1)
    return [
        Device(
            index=entry.index,
            id=decode(entry.id),
            name=decode(entry.name),
            platform=decode(entry.platform),
            type=decode(entry.type),
            status=decode(entry.status),
            note=decode(entry.note),
            samples=entry.samples,
            share=entry.samples / total,
            busy_seconds=entry.busy_seconds,
        )
        for entry in entries
    ]


def devices() -> list[Device]:
    """All of the machine's OpenCL devices. There may be none."""
    with Handle("devices", call("devices_list")) as address:
        return read_devices(address)
