"""A renderer in a process of its own, which keeps its scene loaded between shots."""

import hashlib
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from job import Job, Shot, shot_path


class CannotRunError(Exception):
    pass


class Renderer:
    def __init__(self, name: str, job: Job, program: Path | None) -> None:
        """With a program it is Tessera. A peer's name may end in a hyphen and an integrator."""
        kind, _, method = name.partition("-")
        if program:
            kind, method = "tessera", str(program.resolve())
            # Another build must not inherit this one's converged images.
            name += "-" + hashlib.sha256(program.read_bytes()).hexdigest()[:8]
        self.folder = Path(job.folder) / name
        self.folder.mkdir(parents=True, exist_ok=True)
        order, self.log = self.folder / "job.json", self.folder / "log.txt"
        order.write_text(json.dumps(asdict(replace(job, folder=str(self.folder), method=method))))
        command = [sys.executable, str(Path(__file__).with_name(f"with_{kind}.py")), str(order)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, 0, stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def take(self, samples: int, seed: int, may_be_old: bool = False) -> Shot:
        """$PEER_TIMEOUT is the most seconds for one shot, loading and compiling included."""
        path = shot_path(self.folder, samples, seed)
        if not (may_be_old and path.exists()):
            path.unlink(missing_ok=True)
            assert self.process.stdin
            with suppress(BrokenPipeError):
                self.process.stdin.write(f"{samples} {seed}\n".encode())
        deadline = time.monotonic() + float(os.environ.get("PEER_TIMEOUT", "3600"))
        while not path.exists():
            if (status := self.process.poll()) is not None:
                last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise CannotRunError(f"status {status}: {last_words[:200]}")
            if time.monotonic() > deadline:
                self.close()
                raise CannotRunError("it took longer than $PEER_TIMEOUT")
            time.sleep(0.05)
        with np.load(path) as stored:
            pixels = np.nan_to_num(stored["pixels"])
            return Shot(pixels, float(stored["seconds"]), float(stored["samples"]))

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
