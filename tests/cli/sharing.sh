#!/bin/bash
# Device ids, and claims between processes.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

export POCL_DEVICES="basic basic"
quick=("$medley" --size 8x8 --spp 1 -o a.pfm --report report.json)

expect 0 "$TESSERA" devices --json
mv out first.json
holds first.json '.[0].id != .[1].id'
expect 0 "$TESSERA" render "${quick[@]}" --devices "$(jq -r '.[1].id' first.json)"
holds report.json '[.devices[].index] == [1]'
expect 0 "$TESSERA" render "${quick[@]}" --devices 0
expect 0 "$TESSERA" devices --json
same out first.json

# Of five jobs that start together, exactly two get a device, and not the same one.
jobs_started=()
for job in 0 1 2 3 4; do
    OPENCL_LAYERS=$FAULT_LAYER FAULT=hang FAULT_CALL=clCreateContext FAULT_LOG=$work/holds$job \
        start "$TESSERA" render "${quick[@]}" --devices free:1 --device-timeout 1000 2>refused$job
    jobs_started+=("$child")
done
holders=()
for job in 0 1 2 3 4; do
    eventually test -s holds$job -o -s refused$job
    if [[ -s holds$job ]]; then
        holders+=("${jobs_started[job]}")
    else
        eventually grep -q 'no device is free: device 1 is held by process' refused$job
    fi
done
[[ ${#holders[@]} == 2 ]] || fail "${#holders[@]} jobs got a device"

expect 0 "$TESSERA" render "${quick[@]}"
for holder in "${holders[@]}"; do
    said "is also in use by process $holder \(tessera\)"
done

expect 1 "$TESSERA" render "${quick[@]}" --devices free --device-wait 0.2
start "$TESSERA" render "${quick[@]}" --devices free --device-wait 200 2>waiting
eventually grep -q waiting waiting
kill -9 "${holders[0]}"
wait "${holders[0]}" || true
wait "$child" || fail "the job that waited has failed: $(<waiting)"
expect 1 "$TESSERA" render "${quick[@]}" --devices free:2
expect 0 "$TESSERA" render "${quick[@]}" --devices free
never_said warning
holds report.json '.devices | length == 1'

# One card under two platforms, beside a second card.
use_drivers pocl rusticl
RUSTICL_ENABLE=llvmpipe OPENCL_LAYERS=$FAULT_LAYER FAULT_GPU=1 expect 0 "$TESSERA" devices --json
holds out '([.[].id] | unique | length == 3) and all(.id | startswith("pci-0000:3")) and
    [.[] | select(.default) | .platform] == ["Portable Computing Language", "Portable Computing Language"]'
