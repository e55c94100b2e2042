#!/bin/bash
# The pins whose kernels take longest to build: on Oclgrind, of the wavefront with all features,
# and on Rusticl.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pins.sh
. "$TESSERA_TESTS/support/pins.sh"

command -v oclgrind >/dev/null || lack oclgrind
# Thousands of light paths would take the simulator too long.
check_pins oclgrind "$TESSERA" -- --devices 0 --device-timeout 200 --caustics off
patience=500 pins=feature-pins.txt check_pins "$TESSERA" -- --kernel wavefront

use_drivers pocl rusticl
export RUSTICL_ENABLE=llvmpipe
expect 0 "$TESSERA" devices --json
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
