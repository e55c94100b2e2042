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
    folder: str
    shots: list[tuple[int, int]]  # Samples per pixel, and seed.


@dataclass
class Shot:
    pixels: Array  # Linear RGB, with rows from the top.
    seconds: float  # Without loading, building trees or compiling.
    samples: float  # Per pixel, as really taken.


Camera: TypeAlias = Callable[[int, int], Shot]


def shot_path(folder: Path, samples: int, seed: int) -> Path:
    return folder / f"{samples}-{seed}.npz"


def serve(set_up: Callable[[Job], Camera]) -> None:
    """Takes the shots of the job whose file is the last argument."""
    job = Job(**json.loads(Path(sys.argv[-1]).read_text()))
    take = set_up(job)
    for samples, seed in job.shots:
        shot = take(samples, seed)
        path = shot_path(Path(job.folder), samples, seed)
        np.savez(path, pixels=shot.pixels, seconds=shot.seconds, samples=shot.samples)
