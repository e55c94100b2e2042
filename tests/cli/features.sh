#!/bin/bash
# The options for lights, the sky, fog, motion and the camera; and their films' bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/pins.sh
. "$TESSERA_TESTS/support/pins.sh"
patience=500

cat >floor.pbrt <<'END'
Scale -1 1 1 LookAt 0 .1 0  0 0 0  0 0 -1 Camera "perspective" "float fov" 1
Film "rgb" "integer xresolution" 4 "integer yresolution" 2 Sampler "sobol" "integer pixelsamples" 512
Integrator "path" "integer maxdepth" 1
WorldBegin LightSource "infinite" "float scale" 0 Material "diffuse" "rgb reflectance" [1 1 1]
Shape "disk" "float radius" 0 Rotate -90 1 0 0 Shape "disk" "float radius" 5
END
# lit EXPECTED OPTION...
lit() {
    expect 0 "$TESSERA" render floor.pbrt -o a.pfm --report report.json "${@:2}"
    near "${*:2}" "$(mean a.pfm)" "$1" 0.005
}
lit "1 1 1" --light sun,direction=0,-1,0
holds report.json '.width == 4 and .spp == 512'
lit "0.5 0.25 0" --light point,position=0,2,0,color=.5,.25,0
lit 1 --light point,position=0,2,0,power=157.914,radius=0.5
lit 1 --light sphere,position=0,2,0,power=157.914
lit 0.5 --light disc,position=0,1,0,radius=1,power=9.8696
lit 0.2395 --light rect,position=0,1,0,size=1x1,intensity=1
lit 0.9549 --light "point,ies=$TESSERA_TESTS/data/downlight.ies,position=0,2,0"
lit 0 --light spot,position=0,2,0,target=2,0,0,cone=80
lit 0 --light sun,direction=0,-1,0 --hide disk=camera
lit 0.3679 --light point,position=0,2,0 --fog 0.47619 --fog-color 0,0,0
lit 0 --light sun --bounces 0

expect 2 "$TESSERA" render floor.pbrt -o a.pfm --light rect,cone=3
said 'a rect light has no "cone"; expected one of position='
expect 2 "$TESSERA" render floor.pbrt -o a.pfm --light point,position=1,2
said 'expected 3 numbers'
expect 2 "$TESSERA" render floor.pbrt -o a.pfm --sun 0,-5
said 'elevation'
expect 2 "$TESSERA" render floor.pbrt -o a.pfm --hide sofa
said 'name of one of the scene'
expect 1 "$TESSERA" render floor.pbrt -o a.pfm --light point,ies=floor.pbrt
said 'floor.pbrt: line .*no IES file'

# The sun is where the compass says: a panorama has -Z in its middle, and +X right of that.
expect 0 "$TESSERA" render floor.pbrt -o a.pfm --sun 67.5,22.5 --panorama --eye 0,1,0 --target 0,0,-1 --size 8x4 --filter box --spp 65536
[[ $(pixels a.pfm | sort -gk4 | tail -1 | cut -d' ' -f1,2) == "5 1" ]] || fail "the sun is elsewhere"

# Blur is the mean of the poses while the shutter is open, here for the skinned sheet on the left.
view=("${everything[0]}" --env '1,1,1' --size 24x16 --bounces 0 --caustics off --cull)
expect 0 "$TESSERA" render "${view[@]}" --pose 0.5 --fps 10 --shutter 4 --spp 4096 -o blurred.pfm
expect 0 "$TESSERA" render "${view[@]}" --pose 0.5 --spp 4096 -o still.pfm
expect 0 "$TESSERA" render "${view[@]}" --pose 0.3125 --fps 40 --frames 0:16 --spp 512 -o 'pose-%02d.pfm'
distance_to_poses() {
    for file in pose-*.pfm; do paste <(pixels "$file") <(pixels "$1"); done |
        awk '$1 < 8 { d[$1, $2] += ($4 - $9) / 16 } END { for (p in d) sum += d[p] ^ 2; print sqrt(sum) }'
}
between "the blur's error" "$(ratio "$(distance_to_poses blurred.pfm)" "$(distance_to_poses still.pfm)")" 0 0.25

# Parts merge only if they show the same.
picture=("$TESSERA" render "$TESSERA_TESTS/data/features.pbrt" --spp 4 --fog 0.03 --caustics on)
expect 0 "${picture[@]}" -o whole.pfm
POCL_DEVICES="basic basic" expect 0 "${picture[@]}" --samples 0:3 --tile 8 -o a.film
expect 0 "${picture[@]}" --samples 3:4 -o b.film
expect 0 "$TESSERA" merge a.film b.film -o merged.pfm
same whole.pfm merged.pfm
for change in --fog=0.04 --light=sun --filter=tent --shift=0,0.1; do
    expect 0 "${picture[@]}" --samples 3:4 $change -o b.film
    expect 1 "$TESSERA" merge a.film b.film -o merged.pfm
done

pins=feature-pins.txt check_pins "$TESSERA" -- --kernel loop
pins=feature-pins.txt check_pins "$TESSERA" -- --kernel wavefront
