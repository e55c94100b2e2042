"""Rendering files: options, layers, reports, errors and interruptions."""

import os
import pickle
import re
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import tessera

ENDLESS = {"size": (64, 64), "spp": 1 << 20}


def test_one_call_gives_the_numbers_of_the_command(medley, command):
    image = tessera.render(medley, size=(24, 16), spp=4)
    assert (image.rgb.dtype, image.rgb.shape) == (np.float32, (16, 24, 3))
    assert image.rgb.tobytes() == command(medley, "--size", "24x16", "--spp", 4).tobytes()


def test_keywords_are_options(medley, command):
    image = tessera.render(
        str(medley),
        size="24x16",
        samples=range(2, 5),
        eye=np.array([1, 2, 6]),
        env=(0.5, 1, 2),
        env_rotation=None,
        crop=(4, 2, 10, 8),
        color_space="acescg",
        material=["gold"],
        cull=True,
        output=["a.pfm", Path("a b.png")],
    )
    flags = "--size 24x16 --samples 2:5 --eye 1,2,6 --env 0.5,1,2 --crop 4,2,10,8 --cull"
    expected = command(medley, *flags.split(), "--color-space", "acescg", "--material", "gold")
    assert np.array_equal(image.rgb, expected)
    assert Path("a.pfm").read_bytes() == Path("command.pfm").read_bytes()
    assert Path("a b.png").exists()


def test_without_a_file_it_renders_the_built_in_scene(command):
    image = tessera.render(size=(8, 6), spp=1, caustics="off")
    assert np.array_equal(image, command("--size", "8x6", "--spp", 1, "--caustics", "off"))


def test_what_a_pilot_found_serves_only_the_same_view(render):
    scene = tessera.Scene.built_in()
    changes = [{}, {"seed": 1}, {"caustics": "off"}, {}, {"bounces": 1}, {}, {"eye": (0, 9, 0.1)}]
    changes = [{"caustics": "on", **options} for options in changes]
    kept = [render(scene, spp=1, **options).report for options in changes]
    fresh = [render(tessera.Scene.built_in(), spp=1, **options).report for options in changes]
    assert [x["film_hash"] for x in kept] == [x["film_hash"] for x in fresh]
    assert kept[0]["photons"] and not kept[2]["photons"]


def test_the_examples_of_the_manual(medley, monkeypatch):
    start = tessera.Renderer.start
    monkeypatch.setattr(
        tessera.Renderer,
        "start",
        lambda self, **options: start(self, **options | {"size": (8, 6), "spp": 1}),
    )
    Path("room.glb").write_bytes(medley.read_bytes())
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert len(list(Path().glob("*.png"))) == 4


def test_devices_and_the_report(medley, render):
    image = render(tessera.Scene(medley), spp=3)
    assert [device.id for device in image.devices] == [device.id for device in tessera.devices()]
    assert sum(device.samples for device in image.devices) == 8 * 8 * 3
    assert sum(device.share for device in image.devices) == pytest.approx(1)
    assert image.spp == 3 and image.bottleneck and len(image.report["film_hash"]) == 16


def test_parts_merge_into_the_whole(medley, render):
    scene = tessera.Scene(medley)
    for start in (0, 2):
        render(scene, spp=None, samples=(start, start + 2)).save(f"{start}.film")
    assert np.array_equal(tessera.merge(["0.film", "2.film"]).rgb, render(scene, spp=4).rgb)


def test_an_image_shows_itself_in_a_notebook(medley, render):
    image = render(tessera.Scene(medley))
    image.save("plain.png")
    image.save("bright.png", exposure=2)
    assert image._repr_png_() == Path("plain.png").read_bytes() != Path("bright.png").read_bytes()


@pytest.mark.parametrize(
    ("source", "options", "kind", "message"),
    [
        ("absent.glb", {}, OSError, "absent.glb.*No such file"),
        ("bad.obj", {}, tessera.InputError, "bad.obj.*2"),
        (None, {"sp": 4}, ValueError, "spp"),
        (None, {"spp": -1}, tessera.UsageError, "spp"),
        (None, {"devices": "99"}, tessera.Error, "99"),
        (None, {"env": "a\0b"}, tessera.UsageError, "null"),
    ],
)
def test_errors_are_exceptions_with_the_message(source, options, kind, message):
    Path("bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    with pytest.raises(kind, match=message) as caught:
        tessera.render(source, **options)
    assert type(pickle.loads(pickle.dumps(caught.value))) is caught.type


def test_warnings_name_the_caller(render):
    with pytest.warns(tessera.RenderWarning, match="absent.mtl") as caught:
        Path("a.obj").write_text("mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        tessera.Scene("a.obj")
    assert caught[0].filename == __file__


def test_ctrl_c_keeps_the_picture_and_the_renderer(medley):
    def interrupt(progress):
        if progress.spp:
            threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()

    with tessera.Renderer(medley) as renderer:
        before = renderer.render(size=(8, 8), spp=2)
        with pytest.raises(KeyboardInterrupt):
            renderer.render(**ENDLESS, progress=interrupt)
        assert 0 < renderer.snapshot().spp < ENDLESS["spp"]
        assert np.array_equal(renderer.render(size=(8, 8), spp=2), before)
    with pytest.raises(tessera.UsageError, match="closed"):
        renderer.render()
    assert before["color"].any()


def test_other_threads_run_while_it_waits(medley):
    with tessera.Renderer(medley) as renderer:
        renderer.start(**ENDLESS)
        threading.Timer(0.1, renderer.cancel).start()
        with pytest.raises(tessera.CancelledError):
            renderer.poll(300)


def test_the_progress_bar_shows_and_goes(medley, render, capsys):
    render(tessera.Scene(medley), size=(64, 64), spp=None, time=1, progress=True)
    *lines, blank, rest = capsys.readouterr().err.split("\r")
    assert any("%" in line and "spp" in line for line in lines)
    assert not blank.strip() and not rest


def test_a_crashing_driver_spares_the_interpreter(medley, monkeypatch):
    monkeypatch.setenv("OPENCL_LAYERS", os.environ["FAULT_LAYER"])
    monkeypatch.setenv("FAULT", "crash")
    monkeypatch.setenv("FAULT_CALL", "clEnqueueNDRangeKernel")
    with pytest.raises(tessera.DeviceError, match="crash"), pytest.warns(tessera.RenderWarning):
        tessera.render(medley, size=(8, 8), spp=1)


def test_renderers_leave_no_processes(medley):
    def children():
        return {
            pid
            for path in Path("/proc/self/task").glob("*/children")
            for pid in path.read_text().split()
        }

    before = children()
    renderer = tessera.Renderer(medley)
    renderer.render(size=(8, 8), spp=1)
    assert children() - before
    del renderer
    deadline = time.monotonic() + 60
    while children() - before:
        assert time.monotonic() < deadline
        time.sleep(0.05)
