#!/bin/bash
# Fails the Nth OpenCL call, or crashes in it, for every N: once, and for good.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

picture=("$TESSERA_TESTS/data/wedge.stl" --env '1,1,1' --size 9x5 --spp 3 --bounces 2 -o got.pfm)
export POCL_DEVICES="basic basic"
for device in 0 1; do
    expect 0 "$TESSERA" render "${picture[@]}" --devices $device
done
mv got.pfm clean.pfm
export OPENCL_LAYERS=$FAULT_LAYER FAULT_LOG=$work/log
patience=60

# sweep FAULT STRIDE LEAST_CALLS CHECK: runs until N is past the last call. SWEEP_STRIDE=1 leaves none out.
sweep() {
    local stride=${SWEEP_STRIDE:-$2}
    export FAULT=$1
    for ((nth = 1 + sweeps++ % stride; ; nth += stride)); do
        rm -f log got.pfm
        FAULT_NTH=$nth attempt "$TESSERA" render "${picture[@]}"
        [[ -s log ]] || break
        case $status in
        0) same clean.pfm got.pfm "call $nth, $(head -1 log)" ;;
        1) $4 ;;
        *) fail "status $status at call $nth, $(head -1 log)" ;;
        esac
    done
    ((nth > $3)) || fail "the layer struck at only $nth calls"
    echo "$nth calls"
}

names_the_cause() {
    said 'tessera: error: '
    said 'cl[A-Za-z]+ failed: CL_OUT_OF_RESOURCES|its driver crashed'
}

must_not_fail() {
    fail "$FAULT cost the frame at call $nth, $(head -1 log)"
}

sweeps=0
POCL_DEVICES=basic sweep crash 1 100 must_not_fail
POCL_DEVICES=basic sweep fail 3 100 must_not_fail
export FAULT_LASTING=1
for kind in fail crash; do
    POCL_DEVICES=basic sweep $kind 13 100 names_the_cause
    FAULT_DEVICE=0 sweep $kind 7 80 must_not_fail
done
