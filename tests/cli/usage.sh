#!/bin/bash
# Commands, options, outputs and bad input, as a user meets them.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

small=(--size 24x16 --spp 2)

expect 0 "$TESSERA" --version
expect 2 "$TESSERA"
expect 2 "$TESSERA" rendre
said 'did you mean render'
for command in render devices info bench; do
    expect 0 "$TESSERA" $command --help
    grep -q Examples out || fail "$command has no examples"
done

expect 2 "$TESSERA" render
said 'no output file'
expect 2 "$TESSERA" render -o a.png --bonces 3
said 'did you mean --bounces'
expect 2 "$TESSERA" render -o a.png --spp
said 'needs a value'
expect 2 "$TESSERA" render -o a.gif
said 'a.gif: unknown image format'
for bad in --size=0x5 --size=12 --size=0x10x4 --size=70000x1 --spp=0 --spp=-1 --spp=1.5 --spp=4k \
    --spp=99999999999999999999 --bounces=-1 --tile=0 --fov=180 --fov=nan --eye=1,2 --eye=1,2,inf \
    --up=0,0,0 --env=1,2 --env=-1,0,0 --exposure=bright --tonemap=filmic --sync=never --time=0 \
    --devices=9 --devices=free:x --camera=nobody --limit=size=3 --seed=; do
    expect 2 "$TESSERA" render -o a.png "$bad"
    said "error: ${bad%%=*}"
done
expect 2 "$TESSERA" render -o a.png --eye 1,1,1 --target 1,1,1
[[ ! -e a.png ]] || fail "a failed run left a picture"

# Every format, and both ways to give a value that starts with a minus sign.
expect 0 "$TESSERA" render "$medley" "${small[@]}" -o a.png -o a.jpg -o a.bmp -o a.tga -o a.hdr -o a.pfm \
    --eye -1,2,-4 --exposure -1 --report report.json
said 'status +share +busy +transfer +idle'
[[ ! -s out ]] || fail "messages went to standard output"
[[ $(identify -format '%m %wx%h,' a.{png,jpg,bmp,tga,hdr,pfm}) == \
    'PNG 24x16,JPEG 24x16,BMP3 24x16,TGA 24x16,HDR 24x16,PFM 24x16,' ]] || fail "wrong formats"
holds report.json '.samples == 768 and .rays > .samples and .render_seconds > 0 and
    .total_seconds > .render_seconds and (.bottleneck | length > 20) and
    (.devices[0] | .index == 0 and .status == "ok" and .samples == 768 and .busy_seconds > 0)'
expect 0 "$TESSERA" render "$medley" "${small[@]}" -q -o b.pfm -o b.png --eye=-1,2,-4 --exposure=1
[[ ! -s err ]] || fail "--quiet was not quiet"
same a.pfm b.pfm "exposure reached a linear output"
! cmp -s a.png b.png || fail "exposure did nothing"
expect 0 "$TESSERA" render "$medley" "${small[@]}" -o b.pfm --eye=-1,2,-4 --seed 1
! cmp -s a.pfm b.pfm || fail "the seed did nothing"
expect 0 "$TESSERA" render "$medley" "${small[@]}" -o a.pfm --camera plan
expect 0 "$TESSERA" render "$medley" "${small[@]}" -o b.pfm --camera 1
same a.pfm b.pfm
expect 0 "$TESSERA" render "$medley" --size 24x16 --time 0.2 -o a.pfm --report report.json
holds report.json '.complete and .spp > 1 and .samples == .spp * 24 * 16'

# A scene with a camera and a light is rendered as authored; any other gets the built-in lighting.
jq 'del(.nodes[].camera)' "$medley" >no-camera.gltf
for scene in "$medley" no-camera.gltf; do
    expect 0 "$TESSERA" render "$scene" "${small[@]}" -o "default-${scene##*/}.pfm"
    expect 0 "$TESSERA" render "$scene" "${small[@]}" -o "none-${scene##*/}.pfm" --env none
done
same {default,none}-medley.gltf.pfm
! cmp -s {default,none}-no-camera.gltf.pfm || fail "no built-in lighting"

expect 0 "$TESSERA" info "$medley" --json
holds out '.triangles == 30 and .materials == 5 and .lights == 3 and .cameras == 2'
expect 0 "$TESSERA" devices --json --check
holds out 'length == 1 and (.[0] | .index == 0 and .type == "cpu" and .self_test == "exact" and
    (.id, .name, .platform | length > 0))'
expect 0 "$TESSERA" bench "$medley" --size 32x32 --spp 4 --json
holds out '.runs[0] | .samples_per_second > 0 and .rays_per_second > .samples_per_second'
# The floor fills only a part of the picture, and rays that miss have no bounce.
holds out '[.traversal[].rays] | .[0] == 32 * 32 and .[0] > .[1] and .[1] > .[2]'
holds out '.traversal | length == 3 and all(.rays_per_second > 0)'
cp out wide.json
expect 0 "$TESSERA" bench "$medley" --size 32x32 --traversal --kernel wavefront --json
holds out ".runs == [] and [.traversal[].rays] == $(jq -c '[.traversal[].rays]' wide.json)"

# Other people's text stays text.
jq '.nodes[6].name = "a\"b\u001b[2J<c>"' "$medley" >odd.gltf
expect 0 "$TESSERA" info odd.gltf --json
holds out '.camera_names[0] == "a\"b\u001b[2J<c>"'
expect 0 "$TESSERA" info odd.gltf
! grep -q $'\033' out || fail "an escape code reached the terminal"

# Bad files. The picture that is already there must survive each.
echo precious >kept.png
head -c 900 "$medley" >cut.gltf
jq '.accessors[3].count = 7' "$medley" >long.gltf
: >empty.glb
mkfifo pipe.glb
mkdir folder.png
while read -r scene message; do
    expect 1 "$TESSERA" render "$scene" -o kept.png
    said "$scene: $message"
done <<'END'
missing.glb cannot open: No such file
cut.gltf line [0-9]+, column [0-9]+
long.gltf accessors\[3\].count: 7 elements
empty.glb the file is empty
pipe.glb cannot read: it is not a regular file
folder.png cannot read: it is a folder
END
expect 1 "$TESSERA" render -o kept.png --env "$medley"
said 'medley.gltf: not a'

# With no end to the render, only a check made beforehand can return.
for option in -o --report --trace; do
    patience=20 expect 1 "$TESSERA" render --spp 16000000 -o kept.png $option nowhere/a.png
    said 'nowhere/a.png: cannot write: No such file'
done
patience=20 expect 1 "$TESSERA" render --spp 16000000 -o folder.png
cp "$medley" own.gltf
expect 2 "$TESSERA" render own.gltf -o a.png --report own.gltf
same own.gltf "$medley"

# A write that fails part-way, as on a full disk.
echo precious >kept.pfm
expect 1 prlimit --fsize=3000000 "$TESSERA" render "$medley" --size 700x500 --spp 1 --bounces 0 -o kept.pfm -o c.png
said 'kept.pfm: cannot write: File too large'
[[ -s c.png ]] || fail "one failed output cost another"

use_drivers
expect 1 "$TESSERA" render -o kept.png
said 'no OpenCL device was found'
[[ $(cat kept.png kept.pfm) == $'precious\nprecious' ]] || fail "an existing file was damaged"
[[ -z $(find . -name '*.tmp') ]] || fail "a temporary file was left"

# A broken driver beside a good one.
use_drivers pocl
echo libnothing.so >vendors/broken.icd
expect 0 "$TESSERA" render "$medley" "${small[@]}" -o a.pfm
