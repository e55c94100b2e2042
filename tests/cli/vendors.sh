#!/bin/bash
# PoCL, made to answer as AMD's and Intel's drivers do.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

unset TESSERA_ALL_FEATURES # These build for themselves, so the scene is plain.
picture=("$TESSERA" render "$TESSERA_TESTS/data/wedge.stl" --size 8x8 -o got.pfm)
TESSERA_ALL_FEATURES=1 expect 0 "${picture[@]}"
mv got.pfm clean.pfm
export OPENCL_LAYERS=$FAULT_LAYER FAULT_RECORD=$work/record

FAULT_VENDOR=arc expect 0 "${picture[@]}" --exact
same clean.pfm got.pfm "with our own division and fma"
grep -q 'options.*-DINEXACT_DIVIDE_AND_SQRT -DSOFTWARE_FMA' record || fail "it took the driver's routines"
bytes=$(awk '$1 == "buffer" { sum += $2 } END { print sum }' record)
((bytes > 0 && bytes < 128 << 20)) || fail "a picture of 8x8 took $bytes bytes"

# On a GPU, the lanes take shadow ray after shadow ray once there are more than it runs at a time.
shadows=("$TESSERA" render "$TESSERA_TESTS/data/wedge.stl" --ground --size 160x120 --spp 8 --caustics off)
TESSERA_ALL_FEATURES=1 expect 0 "${shadows[@]}" -o loop.pfm
FAULT_GPU=1 expect 0 "${shadows[@]}" -o gpu.pfm
same loop.pfm gpu.pfm "as a GPU"

export FAULT_VENDOR=clover
expect 0 "$TESSERA" devices
grep -q 'not used: .*older than OpenCL 1.2' out || fail "Clover is listed as: $(<out)"
expect 1 "${picture[@]}"
said 'no device matches'
expect 1 "${picture[@]}" --devices 0
said 'is skipped: .*Mesa 23.1'

# Two cards in different PCI domains, which ROCm does not tell.
export FAULT_VENDOR=rocm POCL_DEVICES="basic basic"
expect 0 "$TESSERA" devices --json
holds out 'all(.name == "AMD Radeon RX 6800 (gfx1030)" and .default) and .[0].id != .[1].id'
FAULT=fail FAULT_CALL=clCreateContext FAULT_LASTING=1 expect 1 "${picture[@]}" --devices free:2 --report report.json
holds report.json '.devices | length == 2'
