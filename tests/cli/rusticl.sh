#!/bin/bash
# Rusticl has neither denormals nor exact division nor hardware fma, and must give PoCL's bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

use_drivers pocl rusticl
export RUSTICL_ENABLE=llvmpipe
expect 0 "$TESSERA" devices --json
holds out '[.[] | select(.default) | .platform] == ["Portable Computing Language"]'
rusticl=$(jq '.[] | select(.platform == "rusticl") | .index' out)
[[ -n $rusticl ]] || fail "Rusticl shows no device"

# put_sheets COUNT OPACITY: over a glossy, textured floor, beside a lamp.
put_sheets() {
    cp "$TESSERA_TESTS/data/tiles.png" .
    printf '%s\n' 'newmtl floor' 'map_Kd tiles.png' 'Pr 0.3' 'newmtl lamp' 'Ke 9 8 6' 'newmtl sheet' "d $2" >sheets.mtl
    awk -v count="$1" 'function square(material, y, x, size) {
            print "usemtl", material
            print "v", x - size, y, size; print "v", x + size, y, size
            print "v", x + size, y, -size; print "v", x - size, y, -size
            print "f -4/1 -3/2 -2/3 -1/4"
        }
        BEGIN {
            print "mtllib sheets.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1"
            square("floor", 0, 0, 3); square("lamp", 0.1, 2, 0.5)
            for (i = 0; i < count; i++) square("sheet", 1 + i / count, 0, 1)
        }' >sheets.obj
}

put_sheets 3 0.5
scene=(sheets.obj --env "$TESSERA_TESTS/data/sky.hdr" --caustics off --device-timeout 1000)
patience=1200 # Its compiler takes four minutes on a quiet core.
picture=("${scene[@]}" --size 61x37 --spp 4 --eye '1,3,5')
expect 0 "$TESSERA" render "${picture[@]}" -o expected.pfm
unset TESSERA_ALL_FEATURES # See slow_pins.sh.
expect 0 "$TESSERA" render "${picture[@]}" -o got.pfm --devices "$rusticl" --exact
same expected.pfm got.pfm

# Rusticl silently ends a work-item's loops after 65,535 rounds. Rays through these 40,000 nearly
# transparent sheets need more, and the wrong result must be noticed.
put_sheets 40000 1e-9
expect 1 "$TESSERA" render "${scene[@]}" --size 2x2 --spp 1 --bounces 0 --eye '0,5,0.01' --target '0,0,0' \
    --fov 5 --devices "$rusticl" -o cut.pfm
said "cut a kernel's loops short"
[[ ! -e cut.pfm ]] || fail "a cut kernel's result was saved"
