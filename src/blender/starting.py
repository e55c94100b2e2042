"""Starting a render in a Blender that may have no denoiser, as those of some distributions."""

from collections.abc import Callable
from typing import Any

from .tessera import Error, Renderer


def start_render(renderer: Renderer, options: dict[str, Any], note: Callable[[str], None]) -> bool:
    """Tells whether the picture can be denoised."""
    try:
        renderer.start(**options)
    except Error as error:
        if not options["denoise"]:
            raise
        renderer.start(**{**options, "denoise": False})
        note(f"The picture is not denoised: {error}")
        return False
    return bool(options["denoise"])
