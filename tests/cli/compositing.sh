#!/bin/bash
# Components, light groups and Cryptomatte, against closed forms.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"

put_wall
layers=crypto,lights,diffuse,specular,transmission,emission,volume
wall=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 64 --env "1,1,1" --aov "$layers" -o a.exr)

# A sun of pi lux adds the albedo once more.
expect 0 "${wall[@]}" --light sun,direction=0,0,-1,color=1,0,0.5
reads a.exr diffuse.R,diffuse.G,diffuse.B "$on" "0.4 0.4 0.9" 0.01
reads a.exr specular.G,transmission.G,emission.G,volume.G "$on" "0 0 0 0" 0
reads a.exr emission.G,diffuse.G "$off" "1 0" 0
reads a.exr light_environment.R,light_environment.B "$on" "0.2 0.6" 0.01
reads a.exr light_sun1.R,light_sun1.G,light_sun1.B "$on" "0.2 0 0.3" 0.01
reads a.exr light_environment.R,light_sun1.R "$off" "1 0" 0
expect 0 "${wall[@]}" --light sun,direction=0,0,-1 --light-group 'day=sun*,environment'
[[ $(light_layers a.exr) == light_day ]] || fail "the groups are $(light_layers a.exr)"
expect 2 "${wall[@]}" --light-group key=moon
said 'light-group "key=moon"'

# The specification's own example: "bunny" is 13851a76, which is 3.36e-27 as a float.
attributes_say a.exr 'cryptomatte/3ae39a5/name: "CryptoObject"' 'cryptomatte/3ae39a5/hash: "MurmurHash3_32"' \
    'cryptomatte/3ae39a5/conversion: "uint32_to_float32"' 'cryptomatte/3ae39a5/manifest: .*"bunny": ?"13851a76"' \
    'cryptomatte/be359d6/name: "CryptoMaterial"' 'cryptomatte/be359d6/manifest: .*"paint"'
near "the id" "$(statistic Avg a.exr --ch CryptoObject00.R --cut "$on" --mulc 1e27)" 3.360001 0.00001
reads a.exr CryptoObject00.G,CryptoObject00.A,CryptoMaterial00.G "$on" "1 0 1" 0
reads a.exr CryptoObject00.G 1x16+8+0 0.25 0.005
reads a.exr CryptoObject00.G "$off" 0 0

# strips WIDTH...: objects side by side, from the left edge of the one pixel that `pixel` shows.
strips() {
    echo "$@" | awk '{ for (i = 1; i <= NF; i++) {
        printf "o strip%d\nv %g -1 0\nv %g -1 0\nv %g 1 0\nv %g 1 0\nf -4 -3 -2 -1\n", i, x, x + $i, x + $i, x
        x += $i } }' >strips.obj
}
pixel=("$TESSERA" render strips.obj --size 1x1 --eye "0.5,0,1" --target "0.5,0,0" --ortho 1 --aov crypto)
ranks=CryptoObject00.G,CryptoObject00.A,CryptoObject01.G,CryptoObject01.A,CryptoObject02.G,CryptoObject02.A
strips 0.125 0.5 0.0625 0.25
expect 0 "${pixel[@]}" --spp 256 -o a.exr
reads a.exr $ranks 1x1+0+0 "0.5 0.25 0.125 0.0625 0 0" 0.005

# More ids than a pixel keeps give the same film in any order.
strips 0.05 0.1 0.05 0.05 0.05 0.05 0.2 0.05 0.1 0.1 0.1 0.1
expect 0 "${pixel[@]}" --spp 64 -o a.exr --report whole.json
expect 0 "${pixel[@]}" --samples 0:23 -o a.film
expect 0 "${pixel[@]}" --samples 23:64 -o b.film
expect 0 "$TESSERA" merge b.film a.film -o b.exr
attributes_say b.exr "film_hash: \"$(jq -r .film_hash whole.json)\""

# Every kind of light and material, with photons and a shadow catcher too.
all=("$TESSERA" render "${everything[@]}" --env "$TESSERA_TESTS/data/sky.hdr" --size 32x20 --aov "all,$layers")
for options in --caustics=on --shadow-catcher --clamp=2; do
    expect 0 "${all[@]}" --spp 4 $options -o a.exr
    sums_to_picture a.exr diffuse specular transmission emission
    mapfile -t groups < <(light_layers a.exr)
    ((${#groups[@]} >= 3)) || fail "there are only the groups ${groups[*]}"
    sums_to_picture a.exr "${groups[@]}"
done

# The layers change nothing of the picture, and have the same bits however they come about.
all+=(--shadow-catcher --transparent)
expect 0 "${all[@]}" --spp 5 -o whole.exr -o whole.pfm
expect 0 "${all[@]/all,$layers/depth}" --spp 5 -o plain.pfm -o plain.exr
same whole.pfm plain.pfm
is_whole() {
    oiiotool whole.exr "$1" --fail 0 --diff >err || fail "$2 changes a layer"
}
POCL_DEVICES="basic basic" expect 0 "${all[@]}" --samples 0:2 --devices all --tile 8 -o a.film
expect 0 "${all[@]}" --samples 2:5 --kernel wavefront -o b.film
expect 0 "$TESSERA" merge b.film a.film -o merged.exr
is_whole merged.exr merging
attributes_say merged.exr 'manifest' 'worldToCamera'
expect 0 "${all[@]}" --spp 5 --checkpoint a.film --resume -o resumed.exr
is_whole resumed.exr resuming
