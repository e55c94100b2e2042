"""Renders the same scenes with Tessera and its peers, and prints their time to equal error.

docs/performance.md gives the method. tools/compare_peers.sh installs the peers and starts this.
"""

import argparse
import hashlib
import os
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from gltf import Document
from job import Array, Job, Shot, read_pfm
from PIL import Image, ImageDraw
from renderer import CannotRunError, Renderer
from scoring import Score, lead, score

REFERENCE_SEEDS = (101, 202)
FIRST_SEED = 7000  # A shot must not share samples with a reference, and those use small seeds.
EASY_PEERS = ["mitsuba", "cycles", "luxcore"]
MEDIA_PEERS = ["mitsuba", "cycles"]
HARD_PEERS = ["mitsuba", "mitsuba-ptracer", "luxcore-light", "luxcore-bidir"]
EASY_COLUMNS = ["Msamples/s", "Seconds", "Relative MSE", "Brightness"]
HARD_COLUMNS = ["Samples", "Seconds", "Relative MSE (without outliers)", "Mean", "Median pixel"]


@dataclass
class Case:
    scene: str
    sky: float = 1
    sky_map: str | None = None
    has_small_windows: bool = False  # Only then does LuxCore gain by its cache of the sky.
    upright: bool = False
    view: tuple[list[float], list[float], list[float], float] | None = None
    bounces: int = 8
    fog: float = 0
    sunlight: list[float] | None = None
    # Only hard cases have one, whole or in halves. A renderer that misses their light would still
    # agree with its own converged image.
    reference: list[str] = field(default_factory=list)


def hard_case(name: str, bounces: int, *parts: str) -> Case:
    reference = [f"hard-light/{name}-{part}.pfm" for part in parts]
    return Case(f"hard-light/{name}.glb", 0, bounces=bounces, reference=reference)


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
    "foggy-room": Case("scenes/classroom.glb", sky_map="env/noon_grass_1k.hdr", fog=0.02),
    "cloud": Case(
        "pbrt/teapot-cloud/geometry/teapot_cloud-RENDER-0.85.nvdb",
        0.1,
        view=([0, 0, 3], [0, 0, 0], [0, 1, 0], 26),
        bounces=50,
        sunlight=[-2.5, -5, -2.5],
    ),
    "veach-bidir": hard_case("veach-bidir", 7, "half-1", "half-2"),
    "veach-ajar": hard_case("veach-ajar", 13, "half-1", "half-2"),
    "water-caustic": hard_case("water-caustic", 9, "tungsten"),
}


@dataclass
class Record:
    reference: list[Array]
    timed: dict[int, list[Shot]] = field(default_factory=dict)  # By the samples asked for.
    failure: CannotRunError | None = None


def write_sheet(path: Path, pictures: dict[str, Array]) -> None:
    """Side by side, at one exposure."""
    exposure = 0.25 / next(iter(pictures.values())).mean()
    linear = np.hstack(list(pictures.values())) * exposure
    sheet = Image.fromarray((np.clip(linear, 0, 1) ** (1 / 2.2) * 255).astype(np.uint8))
    for place, name in enumerate(pictures):
        corner = (place * sheet.width // len(pictures) + 4, 2)
        ImageDraw.Draw(sheet).text(corner, name, "white", stroke_width=1, stroke_fill="black")
    sheet.save(path)


def write_ladders(path: Path, ladders: dict[str, list[Score]]) -> None:
    lines = ["renderer\tsamples\tseconds\terror\twithout_outliers\tmean\tmedian"]
    for renderer, ladder in ladders.items():
        for rung in ladder:
            figures = (rung.samples, rung.seconds, *rung.errors, rung.mean, rung.median)
            lines.append("\t".join([renderer, *(f"{figure:.5g}" for figure in figures)]))
    path.write_text("\n".join(lines) + "\n")


def make_job(name: str, reference: list[Array], options: argparse.Namespace) -> Job:
    case, (long, short) = CASES[name], map(int, options.size.split("x"))
    scene = options.scenes.resolve() / case.scene
    sky_map = case.sky_map and str(options.scenes.resolve() / case.sky_map)
    eye, target, up, fov = case.view or Document(scene).camera()
    width, height = (short, long) if case.upright else (long, short)
    if reference:
        height, width, _ = reference[0].shape
    view = (eye, target, up, fov, width, height)
    job = Job(
        str(scene), case.sky, sky_map, case.has_small_windows, *view, case.bounces, options.gpu
    )
    job = replace(job, fog=case.fog, sunlight=case.sunlight)
    key = hashlib.sha256(repr(job).encode()).hexdigest()[:8]
    return replace(job, folder=str(options.folder.resolve() / f"{name}-{key}"))


def climb(renderer: Renderer, samples: int, seconds: float) -> dict[int, list[Shot]]:
    """Doubles the samples until their cost is known, then takes as many as fill the time."""
    first = last = renderer.take(samples, FIRST_SEED)
    timed, spare = {samples: [first]}, seconds - first.seconds
    if spare <= 0:
        return timed
    while last.seconds - first.seconds < spare / 4:
        samples = round(2 * last.samples)
        last = renderer.take(samples, FIRST_SEED)
        timed[samples] = [last]
    rate = (last.samples - first.samples) / (last.seconds - first.seconds)
    if (samples := round(first.samples + spare * rate)) > last.samples * 1.05:
        timed[samples] = [renderer.take(samples, FIRST_SEED)]
    return timed


def take_turn(
    renderer: Renderer, record: Record, turn: int, is_tessera: bool, options: argparse.Namespace
) -> None:
    """The first turn chooses the counts of samples, and the others repeat them."""
    if turn:
        for samples, shots in record.timed.items():
            shots.append(renderer.take(samples, FIRST_SEED + turn))
    elif record.reference:
        record.timed = climb(renderer, 1 if is_tessera else 2, options.seconds)
    else:
        half = options.spp * options.converged // 2
        record.reference = [renderer.take(half, seed, True).pixels for seed in REFERENCE_SEEDS]
        for step in reversed(range(options.spp.bit_length() if is_tessera else 1)):
            record.timed[options.spp >> step] = [renderer.take(options.spp >> step, FIRST_SEED)]


def take_shots(job: Job, reference: list[Array], options: argparse.Namespace) -> dict[str, Record]:
    """Renderers take turns, since a shared machine's speed drifts from minute to minute."""
    programs = {"tessera": Path(os.environ["TESSERA"])}
    if options.baseline:
        programs["baseline"] = options.baseline
    has_media = job.fog or job.is_cloud
    usual_peers = HARD_PEERS if reference else MEDIA_PEERS if has_media else EASY_PEERS
    peers = usual_peers if options.peers is None else options.peers
    records = {name: Record(reference) for name in [*programs, *peers]}
    with ExitStack() as stack:
        renderers: dict[str, Renderer] = {}
        for turn in range(options.repeats or (2 if options.gpu or reference else 6)):
            for name, record in records.items():
                try:
                    if not turn:
                        renderer = Renderer(name, job, programs.get(name))
                        renderers[name] = stack.enter_context(closing(renderer))
                        renderer.take(4, 0)  # So that compiling is not timed.
                    if not record.failure:
                        take_turn(renderers[name], record, turn, name in programs, options)
                except CannotRunError as reason:
                    if name == "tessera":
                        raise
                    record.failure = reason
    return records


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def easy_cells(result: Score, job: Job, brightness: float) -> list[str]:
    speed = job.width * job.height * result.samples / result.seconds / 1e6
    return [f"{speed:.3g}", f"{result.seconds:.3g}", f"{result.errors[0]:.3g}", f"{brightness:.2f}"]


def hard_cells(result: Score) -> list[str]:
    errors = f"{result.errors[0]:.3g} ({result.errors[1]:.3g})"
    ratios = [f"{result.mean:.3f}", f"{result.median:.3f}"]
    return [f"{result.samples:.0f}", f"{result.seconds:.3g}", errors, *ratios]


def compare(name: str, options: argparse.Namespace) -> None:
    reference = [read_pfm(options.scenes / part) for part in CASES[name].reference]
    job = make_job(name, reference, options)
    records = take_shots(job, reference, options)
    own, ladders = records["tessera"], {}
    pictures = {"reference": np.mean(reference, axis=0)} if reference else {}
    for renderer, record in records.items():
        if record.failure:
            blanks = [""] * len(HARD_COLUMNS if reference else EASY_COLUMNS)
            print_row(name, renderer, *blanks, f"cannot run: {record.failure}")
            continue
        ladder = [score(shots, record.reference) for shots in record.timed.values()]
        ladders[renderer], pictures[renderer] = ladder, record.timed[max(record.timed)][0].pixels
        brightness = record.reference[0].mean() / own.reference[0].mean()
        cells = hard_cells(ladder[-1]) if reference else easy_cells(ladder[-1], job, brightness)
        leads = [lead(ladders["tessera"], ladder, kind, not reference) for kind in (0, 1)]
        print_row(name, renderer, *cells, "" if record is own else f"{leads[0]} ({leads[1]})")
    write_sheet(options.folder / f"{name}.png", pictures)
    write_ladders(options.folder / f"{name}.tsv", ladders)


def print_table(names: list[str], columns: list[str], options: argparse.Namespace) -> None:
    if not names:
        return
    print_row("Scene", "Renderer", *columns, "Tessera's lead at equal error (without outliers)")
    print_row(*["---"] * (len(columns) + 3))
    for name in names:
        compare(name, options)
    print()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scenes", type=Path, help="the folder that holds scenes, gltf, env, pbrt and hard-light")
    add("folder", type=Path, help="for pictures, logs, converged images and each render's figures")
    add("--gpu", action="store_true", help="on the GPU instead of the CPU")
    add("--baseline", type=Path, help="a second Tessera program, to run beside $TESSERA")
    add("--cases", nargs="+", choices=[*CASES, "easy", "hard"], default=["easy", "hard"])
    add(
        "--peers",
        nargs="*",
        choices=list(dict.fromkeys(EASY_PEERS + HARD_PEERS)),
        help="give no name for none; default: those that suit each case",
    )
    add("--repeats", type=int, help="timed renders of each; default: 2, or 6 if easy on the CPU")
    add = parser.add_argument_group("easy cases, against each one's converged image").add_argument
    add("--size", help="default: 1920x1080 on the GPU, and 240x135 on the CPU")
    add("--spp", type=int, help="of timed renders; default: 64 and 32")
    add("--converged", type=int, default=8, help="the converged image's samples, in SPPs")
    add = parser.add_argument_group("hard cases, against their references").add_argument
    add("--seconds", type=float, help="of the longest render; default: 1 on the GPU, 20 on the CPU")
    options = parser.parse_args()
    options.size = options.size or ("1920x1080" if options.gpu else "240x135")
    options.spp = options.spp or (64 if options.gpu else 32)
    options.seconds = options.seconds or (1 if options.gpu else 20)
    return options


def main() -> None:
    options = parse_options()
    try:
        for group, columns in (("easy", EASY_COLUMNS), ("hard", HARD_COLUMNS)):
            members = [name for name in CASES if bool(CASES[name].reference) == (group == "hard")]
            chosen = [name for name in members if name in options.cases or group in options.cases]
            print_table(chosen, columns, options)
    except (CannotRunError, OSError) as reason:
        sys.exit(f"Tessera cannot run: {reason}")


if __name__ == "__main__":
    main()
