#!/bin/bash
# EXR layers against geometry, crops, adaptive sampling and numbered frames.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"

put_wall
wall=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 64 --env "1,1,1" --aov all)
expect 0 "${wall[@]}" --transparent -o wall.exr -o wall.png --report wall.json
reads wall.exr A "$on" 1 0
reads wall.exr A "$off" 0 0
reads wall.exr A 16x16+0+0 0.515625 0.002
reads wall.exr R "$off" 0 0
reads wall.exr Z "$on" 3 0.0001
reads wall.exr normal.Z "$on" 1 0.0001
reads wall.exr normal.X "$on" 0 0.0001
reads wall.exr albedo.G "$on" 0.4 0.001
reads wall.exr G "$on" 0.4 0.01
reads wall.exr object.id "$on" 1 0
reads wall.exr object.id "$off" 0 0
reads wall.exr material.id "$off" 0 0
reads wall.exr samples.count 16x16+0+0 64 0
reads wall.exr variance.Y "$off" 0 0
[[ $(identify -format '%[fx:p{1,1}.a]%[fx:p{14,1}.a]' wall.png) == 10 ]] || fail "the PNG's alpha is wrong"
attributes_say wall.exr "15 channel, float openexr" 'tessera:film: .*"bounces":12' \
    "tessera:film_hash: \"$(jq -r .film_hash wall.json)\""
expect 0 "${wall[@]}" --half -o wall.exr
reads wall.exr R "$off" 1 0
attributes_say wall.exr 'R \(half\).*Z \(float\)'

# is_crop_of FULL CROPPED
is_crop_of() {
    oiiotool "$1" --crop 21x17+13+9 "$2" --fail 0 --diff >err || fail "$2 is no crop of $1"
    attributes_say "$2" '21 x +17' 'origin: x=13, y=9' 'display size: 64 x 48'
}
shot=("$TESSERA" render "$medley" --size 64x48 --quiet)
expect 0 "${shot[@]}" --spp 5 -o full.exr
expect 0 "${shot[@]}" --spp 5 --crop 13,9,21,17 -o crop.exr
is_crop_of full.exr crop.exr

# Adaptive sampling depends on neither devices, tiles, resuming nor cropping.
adaptive=("${shot[@]}" --noise 0.03 --aov samples)
expect 0 "${adaptive[@]}" --spp 96 -o adaptive.exr -o adaptive.pfm
oiiotool adaptive.exr --ch samples.count --printstats >err
said "Min: 16.0"
said "Max: 96.0"
expect 0 "${adaptive[@]}" --spp 29 -o other.exr --checkpoint other.film
POCL_DEVICES="basic basic" expect 0 "${adaptive[@]}" --spp 96 -o other.exr -o other.pfm --checkpoint other.film --resume --devices all --tile 24
same other.pfm adaptive.pfm
expect 0 "${adaptive[@]}" --spp 96 --crop 13,9,21,17 -o crop.exr
is_crop_of adaptive.exr crop.exr

expect 0 "${shot[@]}" --time 0.3 --aov samples -o timed.exr
oiiotool timed.exr --ch samples.count --printstats >err
said "Constant: Yes"

# A frame is the still of its time, and --resume renders only what is missing.
moving=("$TESSERA" render "$TESSERA_TESTS/data/everything.gltf" --cull --size 32x24 --spp 3 --quiet)
expect 0 "${moving[@]}" --frames 0:4 --fps 4 -o 'frame-##.pfm'
expect 0 "${moving[@]}" --pose 0.75 -o still.pfm
same still.pfm frame-03.pfm
! cmp -s frame-01.pfm frame-03.pfm || fail "nothing moves"
mv frame-02.pfm earlier.pfm
expect 0 "${moving[@]}" --frames 0:4 --fps 4 -o 'frame-##.pfm' --resume --report frames.json
holds frames.json '.frames == 1'
same frame-02.pfm earlier.pfm

# Half a turn about the point in focus shows the wall from behind, and so on the right.
expect 0 "${wall[@]}" --transparent --frames 2:3 --turn-frames 4 -o turn.exr
mv turn-0002.exr wall.exr
reads wall.exr A "$on" 0 0
reads wall.exr A "$off" 1 0
reads wall.exr Z "$off" 3 0.001

# A thin pane before a wall changes no depth or id, and gives an even alpha.
jq '.nodes += [{mesh: 1, translation: [0, 0, 1], scale: [9, 9, 9]}] | .scenes[0].nodes += [1] | .nodes[0].translation = [-1, 0, 0] |
    .meshes += [.meshes[0] | .primitives[0].material = 1] |
    .materials += [{pbrMetallicRoughness: {metallicFactor: 0, roughnessFactor: 0},
        extensions: {KHR_materials_transmission: {transmissionFactor: 1}}}]' "$TESSERA_TESTS/data/cases/newer-gltf/pointer.gltf" >pane.gltf
expect 0 "$TESSERA" render pane.gltf --size 16x16 --spp 1 --eye 0,0,3 --target 0,0,0 --ortho 1 --aov all --transparent -o wall.exr
reads wall.exr Z 8x16+0+0 3 0.0001
reads wall.exr object.id 8x16+0+0 1 0
reads wall.exr object.id 8x16+8+0 0 0
for row in 0 5 11; do
    reads wall.exr A 8x1+8+$row 0.06 0.021
done
