#!/bin/bash
# Small scenes with known answers, each for a kind of fault that renderers have had. Arguments are
# added to each render, so that it can also check another device. It prints each film's hash.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
cases=$TESSERA_TESTS/data/cases
extra=("$@")
((${#extra[@]} == 0)) || unset OCL_ICD_VENDORS

# draw SCENE OPTION...: into a.pfm, without a warning.
draw() {
    local scene=$cases/$1
    [[ -e $scene ]] || scene=$1
    expect 0 "$TESSERA" render "$scene" --size 64x64 "${@:2}" "${extra[@]}" -o a.pfm --report a.json --strict
    echo "$1 $(grep -o '"film_hash": "[0-9a-f]*"' a.json)"
}
middle='x >= 28 && x < 36 && y >= 28 && y < 36'
above=(--target '0,0,0' --up '0,0,-1' --env none)
front=(--eye '0,0,5' --target '0,0,0' --ortho 1)

draw bright-lamp/lamp.gltf --eye 0,3,0 "${above[@]}" --ortho 0.002 --size 4x4 --spp 4096 --ground
near "a lamp close to a floor" "$(mean a.pfm)" "223 223 223" 1

samples() {
    draw noise-units/box.gltf --env studio --env-strength "$1" --eye 2,2,3 --noise 0.01 >&2
    grep -E '^  "samples"' a.json | tr -dc 0-9
}
near "samples in dim light" "$(ratio "$(samples 0.01)" "$(samples 1)")" 1 0.02

for ground in narrow wide; do
    draw wide-ground/$ground.gltf --eye 0,1,0 "${above[@]}" --ortho 0.03 --size 60x60 --spp 16
    near "the shadow on a $ground ground" "$(pixels a.pfm | awk '$4 < 0.05 { n++ } END { print n }')" 600 0
done

draw map-coordinates/origin.obj --eye=1,4,12 --target=0,1,0 --env 1,1,1 --size 96x96 --spp 256
mv a.pfm origin.pfm
draw map-coordinates/utm.obj --eye=512346,234,5412357 --target=512345,231,5412345 --env 1,1,1 --size 96x96 --spp 256
between "pixels that change in map coordinates" \
    "$(paste <(pixels a.pfm) <(pixels origin.pfm) | awk '($4 - $9) ^ 2 > 0.05 ^ 2 { n++ } END { print n + 0 }')" 0 27

variance() {
    local seed
    for seed in 1 2 3 4; do
        draw "$@" --seed $seed >&2
        mv a.pfm seed-$seed.pfm
    done
    seed_variance seed-?.pfm
}
between "the variance with an unseen hole" \
    "$(ratio "$(variance false-windows/holed.obj --spp 16)" "$(variance false-windows/closed.obj --spp 16)")" 0.5 1.15
between "the variance behind blended panes" \
    "$(ratio "$(variance blended-window/blend.gltf --env 20,20,20)" "$(variance blended-window/pane.gltf --env 20,20,20)")" 0.5 2

for scene in touch overlap; do
    draw liquid-in-glass/$scene.gltf "${front[@]}" --bounces 32 --spp 16 --env none
    near "liquid in glass, $scene" "$(mean a.pfm)" "0.732 0.183 0.0915" 0.005
done
draw liquid-in-glass/furnace.gltf "${front[@]}" --bounces 32 --spp 16 --env 1,1,1
near "touching solids in a furnace" "$(mean a.pfm)" "1 1 1" 0.005
draw camera-in-water/lamp.gltf --env none --eye 0,0,0 --target 0,0,-1 --fov 20
near "a camera in water" "$(mean a.pfm "$middle")" "0.2 0.6 0.8" 0.005

draw coplanar/rug.gltf --env 1,1,1 --eye 1,3,4 --target 0,0,0
near "a rug in the floor's plane" "$(mean a.pfm "$middle")" "0.8 0.1 0.1" 0.01
draw coplanar/block.gltf --env 1,1,1 --eye .5,3,2 --target 0,0.3,0 --bounces 32
between "glass on a floor" "$(mean a.pfm "$middle" | cut -d' ' -f2)" 0.22 0.33
draw twin-faces/twin.obj --env 1,1,1 --eye 0,0,4 --target 0,0,0
near "twin faces" "$(mean a.pfm "$middle")" "0.8 0.1 0.1" 0.03

draw deep-normal-map/mirror.gltf --env "$cases/deep-normal-map/sky.pfm" --eye 0,0,3 --target 0,0,0 --ortho 1.98 --size 160x160 --spp 4
between "the largest step of a 16-bit ramp" "$(pixels a.pfm | awk '
    { column[$1] += $4 / 160 }
    END { for (x = 1; x < 160; x++) { step = sqrt((column[x] - column[x - 1]) ^ 2); if (step > most) most = step } print most }')" 0.001 0.02

draw scanner-files/strips.ply --env 1,1,1 --eye 0,0,2 --target 0,0,0
near "pixels that strips cover" "$(pixels a.pfm | awk '$4 < 0.9 { n++ } END { print n }')" 4096 0
draw scanner-files/two-textures.ply --env 1,1,1 --eye 0,0,2 --target 0,0,0
near "two textures" "$(mean a.pfm 'x < 30') $(mean a.pfm 'x > 33')" "1 0 0 0 0 1" 0.05
draw scanner-files/red.stl --env 1,1,1
near "a red STL" "$(mean a.pfm "$middle")" "1 0 0" 0.06
draw scanner-files/ball.obj.gz --env 1,1,1
mv a.pfm packed.pfm
gzip -dc "$cases/scanner-files/ball.obj.gz" >ball.obj
draw ball.obj --env 1,1,1
same a.pfm packed.pfm

draw blender-mtl/metal.obj "${front[@]}" --env 1,1,1
near "Blender's metal" "$(mean a.pfm)" "1 0.766 0.336" 0.02

draw newer-gltf/hidden.gltf "${front[@]}" --env none
near "a hidden node" "$(mean a.pfm)" "0 1 0" 1e-4
expect 0 "$TESSERA" render "$cases/newer-gltf/pointer.gltf" "${front[@]}" --env 0,1,0 --pose 1 --size 64x64 -o a.pfm "${extra[@]}"
near "animation by pointer" "$(mean a.pfm)" "0 1 0" 1e-4
expect 1 "$TESSERA" render "$cases/newer-gltf/too-new.gltf" -o a.pfm
said 'minVersion.*2\.1'

awk 'BEGIN {
    n = 30000
    for (i = 0; i < 2 * n; i++) {
        angle = 0.3 + 5.7 * (i < n ? i : 2 * n - 1 - i) / (n - 1)
        printf "v %.6f %.6f 0\n", (i < n ? 1000 : 600) * cos(angle), (i < n ? 1000 : 600) * sin(angle)
    }
    printf "f"
    for (i = 1; i <= 2 * n; i++) printf " %d", i
    print ""
}' >c.obj
draw c.obj --eye 0,0,3000 --target 0,0,0 --env 1,1,1
near "the sky through a C" "$(mean a.pfm "$middle")" "1 1 1" 1e-4
