#!/bin/bash
# Rusticl has neither denormals nor exact division nor hardware fma, and must give PoCL's bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pins.sh
. "$TESSERA_TESTS/support/pins.sh"

use_drivers pocl rusticl
export RUSTICL_ENABLE=llvmpipe
expect 0 "$TESSERA" devices --json
holds out '[.[] | select(.default) | .platform] == ["Portable Computing Language"]'
rusticl=$(jq '.[] | select(.platform == "rusticl") | .index' out)
[[ -n $rusticl ]] || fail "Rusticl shows no device"

expect 0 "$TESSERA" render --size 16x8 --spp 4 -o sky.hdr
put_everything_indoors
picture=("${everything[@]}" --size 61x37 --spp 4 --env sky.hdr --windows on --device-timeout 1200)
expect 0 "$TESSERA" render "${picture[@]}" -o expected.pfm
patience=1200 expect 0 "$TESSERA" render "${picture[@]}" -o got.pfm --devices "$rusticl" --exact
same expected.pfm got.pfm
# The photons' kernels would take it over seven minutes more to build.
patience=500 check_pins "$TESSERA" -- --devices "$rusticl" --device-timeout 400 --caustics off

# Rusticl silently ends a work-item's loops after 65,535 rounds. Rays through these 40,000 nearly
# transparent sheets need more, and the wrong result must be noticed.
jq '.materials[4].pbrMetallicRoughness.baseColorFactor = [1, 1, 1, 1e-9] |
    .nodes += [range(40000) | {mesh: 4, translation: [0, 2 + . / 1e5, 0], scale: [4, 1, 4]}] |
    .scenes[0].nodes = [range(.nodes | length)]' "$TESSERA_TESTS/data/everything.gltf" >sheets.gltf
patience=500 expect 1 "$TESSERA" render sheets.gltf --cull --size 2x2 --spp 1 --bounces 0 --camera plan --caustics off \
    --devices "$rusticl" --device-timeout 400 -o cut.pfm
said "cut a kernel's loops short"
[[ ! -e cut.pfm ]] || fail "a cut kernel's result was saved"
