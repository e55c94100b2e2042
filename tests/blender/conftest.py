"""Run these through addon.sh, which gives Blender a home of its own."""

import os

import bpy
import pytest
import stage


@pytest.fixture(scope="session")
def addon():
    assert "BLENDER_USER_RESOURCES" in os.environ
    return stage.install(os.environ["TESSERA_ADDON"])


@pytest.fixture(autouse=True)
def scene(addon, tmp_path, monkeypatch):
    """An empty one, with a black world and a camera that looks at the origin."""
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    return stage.set_up()


@pytest.fixture
def notes(addon):
    return lambda: "\n".join(addon.status.status.notes)
