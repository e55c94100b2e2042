"""What a dependency graph says has changed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import bpy


def uid_of(block: Any) -> int:
    return int(block.original.session_uid) if block else 0


@dataclass
class Changes:
    """Sets of the data-blocks' uids."""

    blocks: set[int] = field(default_factory=set)
    geometry: set[int] = field(default_factory=set)
    images: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, depsgraph: Any) -> Changes:
        changes = cls()
        for update in depsgraph.updates:
            changes.blocks.add(uid_of(update.id))
            if update.is_updated_geometry:
                changes.geometry.add(uid_of(update.id))
            if isinstance(update.id, bpy.types.Image):
                changes.images.add(uid_of(update.id))
        return changes
