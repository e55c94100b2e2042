"""Where a node tree is used, and what its conversion has needed and lost there."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from ..mesh_data import MeshData
from .graph import Node
from .operations import Array


class Scope(IntEnum):
    """Who may share the result."""

    ALL = 0
    MESH = 1  # Objects with the same mesh and scale.
    OBJECT = 2


@dataclass
class Layout:
    """What a material asks of its faces."""

    uv_map: str | None = None  # For the first coordinates. "" is the one that renders use.
    colors: str | None = None  # The attribute that multiplies the base colour.
    tangents: str | None = None  # A UV map's name, or RADIAL.
    faces_outward: bool = False  # Subsurface scattering in Cycles ignores which way they face.
    atlas_key: str = ""
    atlas: Array | None = field(default=None, compare=False)  # The second coordinates.


RADIAL = "(radial)"


@dataclass
class Site:
    label: str  # Such as: Object "Floor", material "Oak"
    object: Any = None
    mesh: MeshData | None = None
    slot: int = 0
    scope: Scope = Scope.ALL
    layout: Layout = field(default_factory=Layout)
    notes: list[str] = field(default_factory=list)

    def note(self, node: Node | None, text: str) -> None:
        place = f', node "{node.name}"' if node and node.name else ""
        self.notes.append(f"{self.label}{place}: {text}")

    def narrow(self, scope: Scope) -> None:
        self.scope = max(self.scope, scope)
