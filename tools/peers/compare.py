"""Renders the same scenes with Tessera and its peers, and prints their time to equal noise.

docs/performance.md gives the method. tools/compare_peers.sh installs the peers and starts this.
"""

import argparse
import hashlib
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from gltf import Document
from job import Array, Job, Shot
from PIL import Image, ImageDraw
from renderer import CannotRunError, Renderer

BOUNCES = 8
DARK = 0.01  # Added to the squared reference, so that black does not dominate relative errors.
OUTLIERS = 0.001  # The share of pixels that the trimmed error leaves out.
REFERENCE_SEEDS = (101, 202)


@dataclass
class Case:
    scene: str
    sky: float = 1
    sky_map: str | None = None
    has_small_windows: bool = False  # Only then does LuxCore gain by its cache of the sky.
    upright: bool = False
    view: tuple[list[float], list[float], list[float], float] | None = None


STUDIO = "env/studio_small_03_1k.hdr"
CASES = {
    "classroom": Case("scenes/classroom.glb", 4),
    "living-room": Case("scenes/living-room.glb", 8, has_small_windows=True),
    "staircase": Case("scenes/staircase.glb", 0, upright=True),
    "classroom-noon": Case("scenes/classroom.glb", sky_map="env/noon_grass_1k.hdr"),
    "chair": Case(
        "gltf/SheenChair/glTF/SheenChair.gltf",
        sky_map=STUDIO,
        view=([0.7, 0.7, 1.1], [0, 0.33, 0], [0, 1, 0], 35),
    ),
    "spheres": Case(
        "gltf/MetalRoughSpheresNoTextures/glTF-Binary/MetalRoughSpheresNoTextures.glb",
        sky_map=STUDIO,
        view=([0.009, 0.004, 0.011], [0.003, 0.003, -0.001], [0, 1, 0], 35),
    ),
}


@dataclass
class Score:
    seconds: float
    samples: float
    errors: tuple[float, float]  # Relative MSE of all pixels, and without the outliers.


def score(shots: list[Shot], halves: list[Shot]) -> Score:
    """The reference's own noise cancels in a product of differences from its two halves."""
    first, second = (half.pixels.astype(float) for half in halves)
    scale = ((first + second) / 2) ** 2 + DARK
    products = [(shot.pixels - first) * (shot.pixels - second) / scale for shot in shots]
    errors = np.mean(products, axis=3).ravel()
    calm = errors[np.abs(errors) <= np.quantile(np.abs(errors), 1 - OUTLIERS)]
    seconds, samples = np.mean([(shot.seconds, shot.samples) for shot in shots], axis=0)
    return Score(seconds, samples, (errors.mean(), calm.mean()))


def seconds_to_reach(ladder: list[Score], error: float, kind: int) -> float:
    """Interpolates between Tessera's renders, which are in order of rising samples."""
    enough = next((i for i, rung in enumerate(ladder) if rung.errors[kind] <= error), None)
    if enough is None:
        return ladder[-1].seconds * ladder[-1].errors[kind] / error
    rungs = ladder[max(enough - 1, 0) : enough + 1][::-1]
    errors, seconds = np.log([(rung.errors[kind], rung.seconds) for rung in rungs]).T
    return float(np.exp(np.interp(np.log(error), errors, seconds)))


def write_sheet(path: Path, pictures: dict[str, Array]) -> None:
    """Side by side, at one exposure."""
    exposure = 0.25 / next(iter(pictures.values())).mean()
    linear = np.hstack(list(pictures.values())) * exposure
    sheet = Image.fromarray((np.clip(linear, 0, 1) ** (1 / 2.2) * 255).astype(np.uint8))
    for place, name in enumerate(pictures):
        corner = (place * sheet.width // len(pictures) + 4, 2)
        ImageDraw.Draw(sheet).text(corner, name, "white", stroke_width=1, stroke_fill="black")
    sheet.save(path)


def make_job(name: str, options: argparse.Namespace) -> Job:
    case, (long, short) = CASES[name], map(int, options.size.split("x"))
    scene = options.scenes.resolve() / case.scene
    sky_map = case.sky_map and str(options.scenes.resolve() / case.sky_map)
    eye, target, up, fov = case.view or Document(scene).camera()
    width, height = (short, long) if case.upright else (long, short)
    view = (eye, target, up, fov, width, height)
    job = Job(
        str(scene), case.sky, sky_map, case.has_small_windows, *view, BOUNCES, options.gpu, ""
    )
    key = hashlib.sha256(repr(job).encode()).hexdigest()[:8]
    return replace(job, folder=str(options.folder.resolve() / f"{name}-{key}"))


@dataclass
class Record:
    halves: list[Shot] = field(default_factory=list)  # Of the converged image.
    timed: dict[int, list[Shot]] = field(default_factory=dict)  # By the samples asked for.
    failure: CannotRunError | None = None


def take_shots(job: Job, options: argparse.Namespace) -> dict[str, Record]:
    """Renderers take turns, since a shared machine's speed drifts from minute to minute."""
    records = {name: Record() for name in ["tessera", *options.peers]}
    ladder = [options.spp >> step for step in reversed(range(options.spp.bit_length()))]
    with ExitStack() as stack:
        renderers: dict[str, Renderer] = {}
        for seed in [None, *range(options.repeats)]:
            for name, record in records.items():
                try:
                    if seed is None:
                        renderers[name] = stack.enter_context(closing(Renderer(name, job)))
                        renderers[name].take(4, 0)  # So it has loaded before any other is timed.
                        half = options.spp * options.converged // 2
                        record.halves = [
                            renderers[name].take(half, it, True) for it in REFERENCE_SEEDS
                        ]
                    elif not record.failure:
                        for samples in ladder if name == "tessera" else [options.spp]:
                            shot = renderers[name].take(samples, seed)
                            record.timed.setdefault(samples, []).append(shot)
                except CannotRunError as reason:
                    if name == "tessera":
                        raise
                    record.failure = reason
    return records


def compare(name: str, options: argparse.Namespace) -> None:
    job = make_job(name, options)
    records, pictures = take_shots(job, options), {}
    own = records["tessera"]
    ladder = [score(shots, own.halves) for shots in own.timed.values()]
    for renderer, record in records.items():
        if record.failure:
            print(f"| {name} | {renderer} | | | | | cannot run: {record.failure} |", flush=True)
            continue
        shots = record.timed[options.spp]
        result, pictures[renderer] = score(shots, record.halves), shots[0].pixels
        speed = job.width * job.height * result.samples / result.seconds / 1e6
        brightness = record.halves[0].pixels.mean() / own.halves[0].pixels.mean()
        leads = [result.seconds / seconds_to_reach(ladder, result.errors[k], k) for k in (0, 1)]
        figures = f"{speed:.3g} | {result.seconds:.3g} | {result.errors[0]:.3g} | {brightness:.2f}"
        verdict = "" if record is own else f"{leads[0]:.2f} ({leads[1]:.2f})"
        print(f"| {name} | {renderer} | {figures} | {verdict} |", flush=True)
    write_sheet(options.folder / f"{name}.png", pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="the folder that holds scenes, gltf and env")
    parser.add_argument("folder", type=Path, help="for pictures, logs and converged images")
    parser.add_argument("--gpu", action="store_true", help="on the GPU instead of the CPU")
    parser.add_argument("--size", help="default: 1920x1080 on the GPU, and 240x135 on the CPU")
    parser.add_argument("--spp", type=int, help="of timed renders; default: 64 and 32")
    parser.add_argument("--repeats", type=int, help="timed renders of each; default: 2 and 6")
    parser.add_argument("--converged", type=int, default=8, help="the reference's samples, in SPPs")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    peers = ["mitsuba", "cycles", "luxcore"]
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    options = parser.parse_args()
    options.size = options.size or ("1920x1080" if options.gpu else "240x135")
    options.spp = options.spp or (64 if options.gpu else 32)
    options.repeats = options.repeats or (2 if options.gpu else 6)
    print("| Scene | Renderer | Msamples/s | Seconds | Relative MSE | Brightness | ", end="")
    print("Tessera's lead at equal noise (without outliers) |\n" + "| --- " * 7 + "|")
    try:
        for name in options.cases:
            compare(name, options)
    except (CannotRunError, OSError) as reason:
        sys.exit(f"Tessera cannot run: {reason}")


if __name__ == "__main__":
    main()
