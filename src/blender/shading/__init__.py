"""From Blender's shader nodes to the parameters and textures of Tessera's materials."""
