"""Tessera as a render engine of Blender."""

import os
from pathlib import Path

import bpy

from . import devices, engine, final, panels, settings

_MODULES = (settings, devices, engine, final, panels)


def _prepare_programs() -> None:
    # Blender unpacks an extension without its files' modes.
    for program in Path(__file__).parent.glob("tessera/lib/tessera-*"):
        if not os.access(program, os.X_OK):
            program.chmod(0o755)
    home = Path(bpy.utils.resource_path("LOCAL")).parent
    if (home / "lib/libOpenImageDenoise.so.2").exists():
        os.environ.setdefault("TESSERA_DENOISER", str(home))


def register() -> None:
    _prepare_programs()
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
