"""Tessera, as the program that the job names."""

import json
import math
import os
import subprocess
from pathlib import Path

from job import Camera, Job, Shot, read_pfm, serve


def seconds_since_ready(report: Path) -> float:
    """The report counts the pilot as start-up, so the clock starts when a device has the scene."""
    figures = json.loads(report.read_text())
    ready = min(it["ready_seconds"] for it in figures["devices"] if it["ready_seconds"] is not None)
    return float(max(figures["startup_seconds"] - ready, 0) + figures["render_seconds"])


def set_up(job: Job) -> Camera:
    picture, report = Path(job.folder) / "shot.pfm", Path(job.folder) / "report.json"
    options = {
        "devices": "gpu" if job.on_gpu else "cpu",
        "env": job.sky_map or (",".join([str(job.sky)] * 3) if job.sky else "none"),
        "eye": ",".join(map(str, job.eye)),
        "target": ",".join(map(str, job.target)),
        "up": ",".join(map(str, job.up)),
        "fov": job.fov_degrees,
        "size": f"{job.width}x{job.height}",
        "bounces": job.bounces,
        "output": picture,
        "report": report,
    }
    if job.fog:
        options["fog"] = job.fog
    if job.sunlight:
        direction = ",".join(map(str, job.sunlight))
        options["light"] = f"sun,direction={direction},intensity={math.hypot(*job.sunlight)}"
    os.environ["TESSERA_WAIT_FOR_KERNELS"] = "1"  # Or general ones would be timed.
    command = [job.method, "render", job.scene, "--quiet"]
    command += [f"--{name}={value}" for name, value in options.items()]

    def take(samples: int, seed: int) -> Shot:
        subprocess.run([*command, f"--spp={samples}", f"--seed={seed}"], check=True)
        return Shot(read_pfm(picture), seconds_since_ready(report), samples)

    return take


if __name__ == "__main__":
    serve(set_up)
