#!/bin/bash
# A device with room for the geometry but not the textures takes part, with the same bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

# 32 MiB of texels, of which a wrong page would show.
for name in left right; do
    convert -size 256x256 -seed ${#name} xc: +noise Random -scale 2048x2048 -depth 8 PNG24:$name.png
    printf 'newmtl %s\nmap_Kd %s.png\n' $name $name >>wall.mtl
done
cat >wall.obj <<'END'
mtllib wall.mtl
v -1 0 0
v 0 0 0
v 1 0 0
v -1 1 0
v 0 1 0
v 1 1 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl left
f 1/1 2/2 5/3 4/4
usemtl right
f 2/1 3/2 6/3 5/4
END
picture=(wall.obj --size 96x48 --spp 4 --eye '0,0.5,1' --target '0,0.5,0' --fov 53 --caustics off)
expect 0 "$TESSERA" render "${picture[@]}" -o whole.pfm

unset TESSERA_ALL_FEATURES # A plain scene's kernels build sooner.
export OPENCL_LAYERS=$FAULT_LAYER FAULT_MEMORY=16000000 FAULT_MAX_BUFFER=4000000
expect 0 "$TESSERA" render "${picture[@]}" -o got.pfm --report report.json
same whole.pfm got.pfm
holds report.json '.devices[0] | .status == "ok" and (.note | test("no room for 2[67].[0-9] MiB of the textures"))'

FAULT_MAX_BUFFER=900000 expect 1 "$TESSERA" render "${picture[@]}" -o got.pfm
said 'is skipped: the scene needs 32'
