"""Cameras and viewports, from their matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .items import y_up


@dataclass(frozen=True)
class View:
    parameters: dict[str, Any]  # Of a camera of Tessera.
    options: dict[str, Any]  # Of the render.


def view_from(matrix: Any, projection: Any, size: tuple[int, int], camera: Any = None) -> View:
    """`camera` is an object whose depth of field applies."""
    p = projection
    matrix = matrix.normalized()
    if p[3][3] == 0:
        near, far = p[2][3] / (p[2][2] - 1), p[2][3] / min(p[2][2] + 1, -1e-30)
        parameters = {"type": "perspective", "yfov": 2 * math.atan(1 / p[1][1])}
        shift = (p[0][2] / 2, p[1][2] / 2)
    else:
        near, far = (p[2][3] + 1) / p[2][2], (p[2][3] - 1) / p[2][2]
        parameters = {"type": "orthographic", "ymag": 1 / p[1][1]}
        shift = (-p[0][3] / 2, -p[1][3] / 2)
    if near <= 0:
        # An orthographic viewport also shows what is behind it.
        matrix.translation -= near * matrix.col[2].xyz
        near, far = 0, far - near
    orientation = (*y_up(-matrix.col[2].xyz), *y_up(matrix.col[1].xyz))
    parameters.update(position=y_up(matrix.translation), orientation=orientation, shift=shift)
    if camera and camera.data.dof.use_dof:
        parameters.update(_lens(camera, matrix))
    return View(parameters, {"size": size, "near": near or None, "far": min(far, 1e30)})


def _lens(camera: Any, matrix: Any) -> dict[str, float]:
    dof = camera.data.dof
    distance = dof.focus_distance
    if target := dof.focus_object:
        point = target.matrix_world.translation
        if target.pose and (bone := target.pose.bones.get(dof.focus_subtarget)):
            point = target.matrix_world @ bone.matrix.translation
        distance = abs((point - matrix.translation).dot(matrix.col[2].xyz))
    focal_length = 1 if camera.data.type == "ORTHO" else camera.data.lens / 1000
    radius = focal_length / (2 * max(dof.aperture_fstop, 1e-5))
    return {"lens_radius": radius, "focus_distance": max(distance, 1e-5)}


def camera_view(
    depsgraph: Any, camera: Any, matrix: Any, shift: float, size: tuple[int, int], notes: list[str]
) -> View:
    """An eye of a stereo camera has its own matrix, and a further shift."""
    if camera.type != "CAMERA":
        notes.append(f'Object "{camera.name}": it is no camera, and gets a lens of 50 mm')
    projection = camera.calc_matrix_camera(depsgraph, x=size[0], y=size[1])
    data = camera.data if camera.type == "CAMERA" else None
    projection[0][2] += 2 * shift * max(size) / size[0]
    view = view_from(matrix, projection, size, camera if data else None)
    losses = []
    render = depsgraph.scene.render
    if render.pixel_aspect_x != render.pixel_aspect_y:
        losses.append("pixels are rendered square, whatever the Aspect")
    if data and data.dof.use_dof and (data.dof.aperture_blades or data.dof.aperture_ratio != 1):
        losses.append("its aperture is rendered round")
    if data and data.type not in ("PERSP", "ORTHO"):
        view.parameters.update(panorama=True, shift=(0, 0))
        spans = (data.latitude_max - data.latitude_min, data.longitude_max - data.longitude_min)
        is_whole = math.isclose(sum(spans), 3 * math.pi, rel_tol=1e-4)
        if data.type != "PANO" or data.panorama_type != "EQUIRECTANGULAR" or not is_whole:
            losses.append("it is rendered as a whole equirectangular panorama")
    notes.extend(f'Camera "{camera.name}": {loss}' for loss in losses)
    return view
