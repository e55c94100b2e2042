"""Tessera, as the program that $TESSERA names."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from job import Camera, Job, Shot, serve


def set_up(job: Job) -> Camera:
    picture, report = Path(job.folder) / "shot.pfm", Path(job.folder) / "report.json"
    options = {
        "devices": "gpu" if job.on_gpu else "cpu",
        "env": job.sky_map or ",".join([str(job.sky)] * 3),
        "eye": ",".join(map(str, job.eye)),
        "target": ",".join(map(str, job.target)),
        "up": ",".join(map(str, job.up)),
        "fov": job.fov_degrees,
        "size": f"{job.width}x{job.height}",
        "bounces": job.bounces,
        "output": picture,
        "report": report,
    }
    command = [os.environ["TESSERA"], "render", job.scene, "--quiet"]
    command += [f"--{name}={value}" for name, value in options.items()]

    def take(samples: int, seed: int) -> Shot:
        subprocess.run([*command, f"--spp={samples}", f"--seed={seed}"], check=True)
        floats = np.frombuffer(picture.read_bytes()[-12 * job.width * job.height :], "<f4")
        seconds = json.loads(report.read_text())["render_seconds"]
        return Shot(floats.reshape(job.height, job.width, 3)[::-1], seconds, samples)

    return take


if __name__ == "__main__":
    serve(set_up)
