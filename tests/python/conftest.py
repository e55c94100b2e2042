import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tessera


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def medley():
    return Path(__file__).parents[1] / "data/medley.gltf"


@pytest.fixture(scope="session")
def _renderer():
    with tessera.Renderer() as renderer:
        yield renderer


@pytest.fixture
def render(_renderer):
    """Renders a Scene, on devices that all tests share."""

    def run(scene, **options):
        _renderer.scene = scene
        return _renderer.render(**{"size": (8, 8), "spp": 4, **options})

    return run


@pytest.fixture
def command():
    """The numbers that `tessera render` writes to a .pfm file."""

    def run(*arguments):
        line = [os.environ["TESSERA"], "render", *map(str, arguments), "-q", "-o", "command.pfm"]
        subprocess.run(line, check=True)
        _, size, _, data = Path("command.pfm").read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        return np.frombuffer(data, "<f4").reshape(height, width, 3)[::-1]

    return run
