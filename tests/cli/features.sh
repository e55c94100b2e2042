#!/bin/bash
# The options for lights, the sky, fog, motion and the camera; and their films' bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/pins.sh
. "$TESSERA_TESTS/support/pins.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"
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

put_wall
# The square moves at 9 units a second, so 3/8 of a unit a frame: one pixel at this distance. As in
# Blender, XY points to the last frame's place, and ZW from the next one's.
square=("$TESSERA" render "$TESSERA_TESTS/data/cases/newer-gltf/pointer.gltf" --size 16x16 --fov 90 --spp 1 --aov motion -o a.exr)
expect 0 "${square[@]}" --pose 0.5 --eye 4.5,0,3 --target 4.5,0,0
reads a.exr motion.X,motion.Y,motion.Z,motion.W 4x4+6+6 "-1 0 -1 0" 0.001
reads a.exr motion.X,motion.Z "$off" "0 0" 0
expect 0 "${square[@]}" --pose 0.5 --fps 12 --eye 4.5,0,3 --target 4.5,0,0 --up -1,0,0
reads a.exr motion.X,motion.Y,motion.Z,motion.W 4x4+6+6 "0 2 0 2" 0.001
# The point at x = -45/16 turns by 10 degrees: to x' = x cos 10 at a depth of 3 -+ x sin 10.
turn=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 1 --aov motion --frames 0 --turn-frames 36 -o 'a#.exr')
expect 0 "${turn[@]}" --turn camera
reads a0.exr motion.X,motion.Z 1x16+0+0 "-1.3222 -1.1480" 0.002
# A model turns about its own middle, which is 105/64 to the left of that point.
expect 0 "${turn[@]}" --turn model
reads a0.exr motion.X,motion.Z 1x16+0+0 "0.5898 0.8604" 0.002

# The poses around the frame change how the scene is packed, but not what it shows.
still=("$TESSERA" render "${everything[0]}" --cull --pose 0.5 --env "1,1,1" --size 8x6 --spp 4096 --caustics off)
expect 0 "${still[@]}" --fps 4 --aov motion,volume --fog 0.05 -o a.exr -o a.pfm
expect 0 "${still[@]}" --fog 0.05 -o b.pfm
between "the change by motion vectors" "$(largest_change a.pfm b.pfm)" 0 0.03
expect 0 "${still[@]}" --spp 4 --caustics on --fog 0.05 --aov lights,diffuse,specular,transmission,emission,volume -o a.exr
sums_to_picture a.exr diffuse specular transmission emission volume
mapfile -t groups < <(light_layers a.exr)
sums_to_picture a.exr "${groups[@]}"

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
