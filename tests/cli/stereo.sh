#!/bin/bash
# The three stereo layouts hold the same two eyes, whichever devices render them.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

export POCL_DEVICES="basic basic"
picture=("$medley" --size 70x50 --spp 8 --eye-distance 0.5)
for mode in sbs tb anaglyph; do
    expect 0 "$TESSERA" render "${picture[@]}" --stereo $mode -o $mode.png -o $mode.pfm
done
convert sbs.png -crop 70x50 +repage eye%d.png
convert eye0.png eye1.png -append stacked.png
convert eye1.png eye0.png -compose CopyRed -composite mixed.png
compare -metric AE stacked.png tb.png null: 2>err || fail "top and bottom has other eyes"
compare -metric AE mixed.png anaglyph.png null: 2>err || fail "the anaglyph has other eyes"
! compare -metric AE eye0.png eye1.png null: 2>err || fail "both eyes see the same"

for sync in events finish; do
    expect 0 "$TESSERA" render "${picture[@]}" --stereo sbs --eye-devices 1,0 --sync $sync -o own.pfm --report report.json
    same sbs.pfm own.pfm
    holds report.json '.eyes == 2 and [.devices[].samples] == [70 * 50 * 8, 70 * 50 * 8]'
done
OPENCL_LAYERS=$FAULT_LAYER FAULT=fail FAULT_DEVICE=0 FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=3 \
    expect 0 "$TESSERA" render "${picture[@]}" --stereo sbs --eye-devices 0,1 -o own.pfm
said 'failed and is dropped'
same sbs.pfm own.pfm "the other device takes over"

for options in '--eye-devices 0,1' '--stereo sbs --eye-devices 0' '--stereo sbs --eye-devices 0,0' \
    '--stereo sbs --eye-devices 0,1 --devices 0' '--stereo 3d' '--convergence 2'; do
    # shellcheck disable=SC2086
    expect 2 "$TESSERA" render "$medley" -o no.png $options
    said 'eye-devices|stereo'
done
