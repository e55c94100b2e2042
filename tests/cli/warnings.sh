#!/bin/bash
# Pictures that are not what their maker meant get a message, and --strict makes it an error.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
render=("$TESSERA" render --size 16x16 --spp 4 --report a.json)

# warns PATTERN OPTION...
warns() {
    expect 0 "${render[@]}" "${@:2}" -o a.png
    said "$1"
    holds a.json ".warnings | any(test(\"$1\"))"
    expect 1 "${render[@]}" "${@:2}" -o a.png --strict
    said "$1"
}

printf 'v %s\n' {-1,1}\ {-1,1}\ {-1,1} >box.obj
printf 'f %s\n' '1 2 4 3' '5 7 8 6' '1 5 6 2' '3 4 8 7' '1 3 7 5' '2 6 8 4' >>box.obj
expect 0 "${render[@]}" box.obj -o a.png --strict
holds a.json '.warnings == [] and .clipped_samples == 0'
warns 'has no light' box.obj --env none
warns 'inside a closed surface' box.obj --eye 0,0,0 --target 0,0,1
never_said '--env|--exposure'
warns 'too dim' box.obj --env-strength 1e-6
expect 0 "${render[@]}" box.obj --env 0.005,0.005,0.005 -o a.png --strict
said 'very dark; --exposure auto'
for plain in '--exposure auto -o a.png' '--exposure 0 -o a.png' '-o a.exr' '--env 1,1,1 -o a.png'; do
    # shellcheck disable=SC2086
    expect 0 "${render[@]}" box.obj --env 0.005,0.005,0.005 $plain
    never_said 'very dark'
done
warns 'behind the camera' box.obj --eye 0,0,5 --target 0,0,9
warns 'too small' box.obj --eye 0,0,1e6
warns 'near and far' box.obj --eye 0,0,5 --far 2
sed '1i mtllib gone.mtl' box.obj >bare.obj
warns 'gone.mtl' bare.obj

printf 'ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n' >cloud.ply
expect 1 "${render[@]}" cloud.ply -o cloud.png
said 'cloud.ply.*point'
[[ ! -e cloud.png ]] || fail "a point cloud gave a picture"

for first in 0 8; do
    expect 0 "$TESSERA" render box.obj --size 8x8 --samples $first:$((first + 4)) -o $first.film
done
expect 0 "$TESSERA" merge 0.film 8.film -o merged.png
expect 1 "$TESSERA" merge 0.film 8.film -o merged.png --strict

# The near plane cuts the box open, and the far one then leaves only the sky.
cut=(box.obj --eye '0,0,5' --ortho 1 --env '1,1,1' --near 4.5 -o a.pfm)
expect 0 "${render[@]}" "${cut[@]}"
near "the inside of a box" "$(mean a.pfm)" "0 0 0" 0
expect 0 "${render[@]}" "${cut[@]}" --far 5.5
near "the sky through a clipped box" "$(mean a.pfm)" "1 1 1" 1e-5

# A model with a camera and one small glowing part.
jq '.nodes += [{mesh: 1, scale: [0.01, 0.01, 0.01], translation: [0.5, 0.5, 0.1]}, {camera: 0, translation: [0, 0, 2]}] |
    .scenes[0].nodes += [1, 2] | .cameras = [{type: "perspective", perspective: {yfov: 0.5, znear: 0.1}}] |
    .meshes += [.meshes[0]] | .meshes[0].primitives[0].material = 1 |
    .materials += [{pbrMetallicRoughness: {metallicFactor: 0}}]' "$TESSERA_TESTS/data/cases/newer-gltf/pointer.gltf" >robot.gltf
expect 0 "${render[@]}" robot.gltf -o a.pfm --strict
between "a model with an indicator light" "$(mean a.pfm | cut -d' ' -f2)" 0.2 2

jq '.nodes += [range(20) | {mesh: 0}] | .scenes[0].nodes = [range(21)]' "$TESSERA_TESTS/data/cases/newer-gltf/pointer.gltf" >lamps.gltf
expect 0 "$TESSERA" info lamps.gltf --limit emitters=40
expect 1 "$TESSERA" info lamps.gltf --limit emitters=39
said 'over the limit.*emitters'
