#!/bin/bash
# Many cameras from one load, and the depths, ids and matrices that go with them.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"

# A floor at y = 0, and a card at z = -4 whose right edge is at x = 0.3.
printf 'o floor\nv -99 0 99\nv 99 0 99\nv 99 0 -99\nv -99 0 -99\nf 1 2 3 4\n' >stage.obj
printf 'o card\nv -9 1 -4\nv 0.3 1 -4\nv 0.3 9 -4\nv -9 9 -4\nf 5 6 7 8\n' >>stage.obj
cp "$TESSERA_TESTS/data/transforms.json" .
views=("$TESSERA" render stage.obj --aov "depth,object" --spp 3)
expect 0 "${views[@]}" --cameras transforms.json -o 'view-#.exr' -o 'view-#.pfm'

# The first camera is at a height of 1, with a focal length of 8 pixels: row r sees the floor at a
# depth of 8 / (r + 1/2 - 6), and column 8 sees the card at x = 1/4.
reads view-0.exr Z 16x1+0+6 16 0.0001
reads view-0.exr Z 16x1+0+10 1.777778 0.00001
reads view-0.exr object.id,Z 1x6+8+0 "2 4" 0.00001
reads view-0.exr object.id 1x6+9+0 0 0
# The second has its principal point two rows higher; the third looks down from a height of 5.
reads view-1.exr Z 16x1+0+4 16 0.0001
reads view-2.exr Z 16x6+0+6 5 0.00001
expect 0 "${views[@]}" --eye 0,1,0 --target 0,1,-1 --size 16x12 --shift 0,-0.1666666666666667 --fov 73.7397953 -o one.exr
oiiotool one.exr --ch Z --clamp:max=999 view-1.exr --ch Z --clamp:max=999 --fail 0.0001 --diff >err || fail "--shift sees otherwise"
attributes_say view-0.exr 'worldToCamera: 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, -1, 0, 1' \
    'worldToNDC: 0.5, 0, 0, 0, 0, -0.666667, 0, 0, -0.5, -0.5, 0, -1, 0, 0.666667, 1, 0' 'frame: 0'

holds view-cameras.json '.objects == {"1": "floor", "2": "card"} and (.frames | length) == 3'
holds view-cameras.json '.frames[1] | .file_path == "view-1.exr" and (.fl_x - 8 | fabs) < 1e-5 and .cx == 8 and (.cy - 4 | fabs) < 1e-9'
[[ $(jq -c '[.frames[].transform_matrix[][] + 0]' view-cameras.json transforms.json | uniq | wc -l) == 1 ]] || fail "the poses have changed"
expect 0 "${views[@]}" --cameras view-cameras.json --frames 1-2 -o 'again-#.pfm' -o 'again-#.exr'
same view-2.pfm again-2.pfm
[[ ! -e again-0.pfm ]] || fail "a view was not asked for"

shot=("$TESSERA" render "${everything[@]}" --size 16x12 --spp 2)
expect 0 "${shot[@]}" --cameras all -o 'all-#.pfm'
expect 0 "${shot[@]}" --camera plan -o plan.pfm
same plan.pfm "$(jq -r '.frames[] | select(.name == "plan").file_path' all-cameras.json)"

expect 2 "${views[@]}" --cameras all -o a.exr
said 'no camera'
jq '.frames[1].transform_matrix[2] = [1]' transforms.json >bad.json
expect 1 "${views[@]}" --cameras bad.json -o a.exr
said 'bad.json: frames\[1\]: transform_matrix'
jq '.k1 = 0.1' transforms.json >bent.json
expect 0 "${views[@]}" --cameras bent.json -o a.exr
said 'distortion is left out'
