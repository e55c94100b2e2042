"""Rendering: in one call, or with devices and a scene that stay loaded."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar, Union, cast

from ._errors import Error, UsageError
from ._handle import Handle, Warnings
from ._image import Image
from ._library import call, decode
from ._options import make_options
from ._progress import Progress, ProgressBar, is_watched
from ._scene import Scene

Source = Union[Scene, str, "os.PathLike[str]"]
Watcher = Union[Callable[[Progress], object], bool, None]
Result = TypeVar("Result")

# Python handles signals only between calls of the library.
_POLL_SECONDS = 0.1


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """Waiting for the result can be interrupted, unlike a call of the library."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Renderer:
    """Keeps devices and a scene loaded. Edits of the scene show in the next render.

    Its options hold for the devices, for a scene that it reads, and for each render that does not
    replace them. `warn` gets its warnings in place of the module `warnings`.
    """

    def __init__(
        self,
        source: Source | None = None,
        /,
        *,
        warn: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        self._options = options
        self._warnings = Warnings(warn)
        self._sent_scene: Scene | None = None
        self._sent_edits = 0
        opening = _in_background(self._open)
        if source is not None and not isinstance(source, Scene):
            source = Scene(source, **options)
        self.scene: Scene | None = source
        with self._warnings:
            self._handle = opening.result()

    def _open(self) -> Handle:
        with make_options(self._options, self._warnings) as address:
            return Handle("renderer", call("renderer_open", address), self._warnings.callback)

    def _send(self, verb: str, scene: Scene) -> None:
        with self._handle, scene._handle as address:
            self._handle.call(verb, address)
            self._sent_scene, self._sent_edits = scene, scene.edits

    def start(self, **options: Any) -> None:
        """Starts a render, and returns. `poll` follows it."""
        scene = self.scene
        if scene is None:
            raise UsageError("the renderer has no scene yet")
        with self._warnings, make_options({**self._options, **options}) as address:
            if scene is not self._sent_scene:
                _in_background(lambda: self._send("set_scene", scene)).result()
            elif scene.edits != self._sent_edits:
                self._send("update_scene", scene)
            self._handle.call("start", address)

    def poll(self, seconds: float = 0) -> Progress:
        """Waits at most this long for the render's end. Raises if it failed or was cancelled."""
        with self._warnings, self._handle:
            state = self._handle.call("poll", seconds).contents
            return Progress(
                running=state.running,
                share=state.share,
                frame=state.frame,
                spp=state.samples_per_pixel,
                activity=decode(state.activity),
                seconds_left=state.seconds_left if state.seconds_left >= 0 else None,
                files=tuple(os.fsdecode(state.files[i]) for i in range(state.file_count)),
            )

    def cancel(self) -> None:
        """Has the render end soon, saving what it has. Any thread may call it."""
        self._handle.call_from_any_thread("cancel")

    def stop(self) -> None:
        """Cancels any render, and waits for its end."""
        self.cancel()
        with suppress(Error):
            while self._handle.call("poll", _POLL_SECONDS).contents.running:
                pass

    def snapshot(self) -> Image | None:
        """The latest image as it is now, also during a render or after it was cancelled."""
        film = ctypes.c_void_p()
        self._handle.call("snapshot", film)
        return Image(Handle("film", film.value)) if film.value else None

    def render(self, *, progress: Watcher = None, quiet: bool = False, **options: Any) -> Image:
        """Renders an image, or frames, and returns the last one.

        `progress` is a function of a Progress, or whether to show a bar. By default terminals and
        notebooks get one. After Ctrl-C, `snapshot` has the picture so far.
        """
        bar = ProgressBar()
        shows_bar = not quiet and (is_watched() if progress is None else progress)
        watch = progress if callable(progress) else bar if shows_bar else None
        self.start(**options)
        try:
            while True:
                state = self.poll(_POLL_SECONDS)
                if watch:
                    watch(state)
                if not state.running:
                    break
        except BaseException:
            self.stop()
            raise
        finally:
            bar.clear()
        # There is none only if `resume` has found every frame saved.
        return cast(Image, self.snapshot())

    def close(self) -> None:
        """Ends the drivers' processes, which frees the devices' memory. Images stay valid."""
        with self._warnings:
            self._handle.close()

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def render(
    source: Source | None = None,
    /,
    *,
    progress: Watcher = None,
    quiet: bool = False,
    **options: Any,
) -> Image:
    """Does what `tessera render` does with a file, a Scene, or else the built-in scene."""
    with Renderer(Scene.built_in(**options) if source is None else source, **options) as renderer:
        return renderer.render(progress=progress, quiet=quiet)
