"""What compare.py asks of a renderer. Each one runs in a process of its own."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]


@dataclass
class Job:
    scene: str
    sky: float  # Radiance all round, or a factor on the map.
    sky_map: str | None
    has_small_windows: bool
    eye: list[float]
    target: list[float]
    up: list[float]
    fov_degrees: float  # Vertical.
    width: int
    height: int
    bounces: int
    on_gpu: bool
    fog: float = 0  # Collisions for each unit of length, in the box around the scene.
    sunlight: list[float] | None = None  # Its direction, as long as its irradiance.
    folder: str = ""
    method: str = ""  # A peer's integrator, if not its path tracer; or Tessera's program.

    @property
    def is_cloud(self) -> bool:
        return self.scene.endswith(".nvdb")


@dataclass
class Shot:
    pixels: Array  # Linear RGB, with rows from the top.
    seconds: float  # Without loading, building trees or compiling, but with any pilot.
    samples: float  # Per pixel, as really taken.


Camera: TypeAlias = Callable[[int, int], Shot]


def read_pfm(path: Path) -> Array:
    _, size, scale, data = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(data, "<f4" if float(scale) < 0 else ">f4").reshape(height, width, 3)[::-1]


def shot_path(folder: Path, samples: int, seed: int) -> Path:
    return folder / f"{samples}-{seed}.npz"


def serve(set_up: Callable[[Job], Camera]) -> None:
    """The job's file is the last argument. Each line of input asks for samples and a seed."""
    job = Job(**json.loads(Path(sys.argv[-1]).read_text()))
    take, draft = set_up(job), Path(job.folder) / "draft.npz"
    for line in sys.stdin:
        samples, seed = map(int, line.split())
        shot = take(samples, seed)
        np.savez(draft, pixels=shot.pixels, seconds=shot.seconds, samples=shot.samples)
        draft.replace(shot_path(Path(job.folder), samples, seed))
