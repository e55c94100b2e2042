#!/bin/bash
# What the headers of environment maps say about their pixels.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
command -v oiiotool >/dev/null || lack oiiotool

printf 'v 0 0 5\nv 1 0 5\nv 0 1 5\nf 1 2 3\n' >behind.obj
# sky FILE TARGET
sky() {
    expect 0 "$TESSERA" render behind.obj --env "$1" --eye 0,0,0 --target "${2:-0,0,-1}" --fov 1 --size 2x2 --spp 1 -o a.pfm
    mean a.pfm
}

# ACEScg, through the published matrix to Rec. 709 with a Bradford adaptation.
oiiotool --pattern constant:color=0.5,0.3,0.2 16x8 3 -d float \
    --attrib:type='float[8]' chromaticities 0.713,0.293,0.165,0.830,0.128,0.044,0.32168,0.33767 -o aces.exr
near "a map in ACEScg" "$(sky aces.exr)" "0.6493 0.2750 0.1799" 0.001

oiiotool --pattern constant:color=2,2,2 16x8 3 -d float --crop 16x4+0+0 -o upper.exr
near "inside the data window" "$(sky upper.exr 0,0.5,-1)" "2 2 2" 1e-4
near "outside the data window" "$(sky upper.exr 0,-0.5,-1)" "0 0 0" 0

printf '#?RADIANCE\nEXPOSURE=2\nEXPOSURE=4\nCOLORCORR=1 2 4\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\200\200\200\204' >exposed.hdr
near "Radiance's exposure" "$(sky exposed.hdr)" "1 0.5 0.25" 0.005
