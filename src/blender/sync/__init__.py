"""Keeping a scene of Tessera equal to Blender's evaluated one."""
