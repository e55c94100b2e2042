#!/bin/bash
# Devices that fail, hang, lie or are too small, and renders that are cut short.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

export POCL_DEVICES="basic basic"
picture=("$medley" --size 96x64 --spp 64 -o got.pfm --report report.json)
for device in 0 1; do
    expect 0 "$TESSERA" render "${picture[@]}" --devices $device
done
mv got.pfm clean.pfm
export OPENCL_LAYERS=$FAULT_LAYER FAULT_LOG=$work/log FAULT_DEVICE=0
patience=90

# survives STATUS_OF_DEVICE_0 OPTIONS...
survives() {
    local health=$1
    shift
    rm -f log got.pfm
    expect 0 "$TESSERA" render "${picture[@]}" "$@"
    [[ -s log ]] || fail "the fault never struck"
    same clean.pfm got.pfm "${FAULT:-} at ${FAULT_CALL:-any call}"
    holds report.json "(.devices[0].status | test(\"$health\")) and .devices[1].status == \"ok\" and
        .samples == 96 * 64 * 64 and .samples == ([.devices[].samples] | add)"
    [[ $health == ok* || $(grep -c warning err) == 1 ]] || fail "not exactly one warning"
}

FAULT=fail FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=4 survives failed
said 'device 0 .* failed and is dropped: clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES'
holds report.json '.devices[0].samples > 0'
FAULT=fail FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=4 survives failed --sync finish
FAULT=fail FAULT_CALL=clCreateBuffer survives failed
for nth in 9 10 11 12; do # Each event of one unit.
    FAULT=event FAULT_NTH=$nth survives failed
done
FAULT=skip FAULT_NTH=3 survives failed
said 'cut short'
FAULT=no-times FAULT_LASTING=1 survives ok
holds report.json '.devices[0].busy_seconds > 0 and .devices[0].busy_seconds < 1.1 * .render_seconds'
FAULT=delay FAULT_LASTING=1 FAULT_MS=3 survives ok

# The others race for a hung device's units, so the frame need not wait out the timeout.
for call in clCreateContext clBuildProgram clCreateBuffer clReleaseContext; do
    FAULT=hang FAULT_CALL=$call survives 'ok|hung' --device-timeout 1000
done
for call in clEnqueueNDRangeKernel clEnqueueReadBuffer clGetEventInfo clWaitForEvents clFlush; do
    FAULT=hang FAULT_CALL=$call FAULT_NTH=5 survives 'ok|hung' --device-timeout 1000
done
FAULT=hang FAULT_CALL=clFinish FAULT_NTH=2 survives hung --device-timeout 2 --sync finish
said 'hung and is dropped: it gave no sign for 2.00 s while rendering'
# Its late result must not be counted a second time.
FAULT=delay FAULT_CALL=clFinish FAULT_NTH=2 FAULT_MS=2030 survives hung --device-timeout 2 --sync finish

# With no device left, the work so far is saved.
for fault in fail hang; do
    rm -f got.pfm
    FAULT=$fault FAULT_CALL=clFlush FAULT_NTH=5 expect 1 "$TESSERA" render "${picture[@]}" --devices 0 --device-timeout 2
    said 'no device is left; the picture so far is saved'
    holds report.json '(.complete | not) and .samples > 0 and .samples < 96 * 64 * 64'
    [[ -s got.pfm ]] || fail "nothing was saved"
done

# A driver that never answers while devices are listed.
FAULT_DEVICE=-1 FAULT=hang FAULT_CALL=clGetDeviceIDs expect 1 "$TESSERA" render "${picture[@]}" --device-timeout 1
said 'did not answer within'

# Compilers run in a child process when the cache is cold, as it is for these options.
cold() {
    TESSERA_KERNEL_OPTIONS=-DUNCACHED FAULT_CALL=clCreateProgramWithSource \
        expect 1 "$TESSERA" render "${picture[@]}" --devices 0 "$@"
}
FAULT=crash cold
said 'its kernel compiler crashed'
# A binary that crashes its driver must do so in the child, which tries twice.
rm -f log
TESSERA_KERNEL_OPTIONS=-DUNCACHED FAULT=crash FAULT_CALL=clCreateProgramWithBinary \
    expect 1 "$TESSERA" render "${picture[@]}" --devices 0
said 'its kernel compiler crashed'
[[ $(wc -l <log) == 2 ]] || fail "not two attempts: $(<log)"
FAULT=hang cold --build-timeout 1
said 'hung and is dropped'
TESSERA_KERNEL_OPTIONS=-Dquestion=1 expect 1 "$TESSERA" render "${picture[@]}" --devices 0
said 'the compiler said'

# A damaged cache is rebuilt, and a missing verdict brings the self-test back.
cp -r "$TESSERA_CACHE_DIR" cache
export TESSERA_CACHE_DIR=$work/cache
for entry in cache/*.kernels; do
    printf 'damage' | dd of="$entry" bs=1 seek=200 conv=notrunc status=none
done
FAULT=delay FAULT_CALL=clCreateProgramWithSource expect 0 "$TESSERA" render "${picture[@]}" --devices 0
same clean.pfm got.pfm
FAULT=crash FAULT_CALL=clCreateProgramWithSource expect 0 "$TESSERA" render "${picture[@]}" --devices 0

forget_verdicts() {
    rm -f cache/*.verdict
}
forget_verdicts
FAULT=corrupt survives failed
said 'it failed the self-test'
forget_verdicts
FAULT=nudge survives ok
said 'right but not bit-exact'
holds report.json '.devices[0].exact == false'
FAULT=delay survives skipped --exact # The verdict is cached by now.
FAULT=corrupt expect 1 "$TESSERA" devices --check --json
holds out '[.[].self_test] == ["failed", "exact"]'
forget_verdicts

# A device that cannot hold the scene is skipped, and does not limit the other.
FAULT=delay FAULT_MEMORY=3000000 survives skipped
said 'is skipped: the scene needs [0-9.]+ KiB and rendering 4.0 MiB more, but it has 2.9 MiB'
unset FAULT_DEVICE

# The image is far larger than the device's memory.
POCL_DEVICES=pthread FAULT_MEMORY=8000000 FAULT_MAX_BUFFER=2000000 \
    expect 0 "$TESSERA" render "$medley" --size 2048x2048 --spp 1 --bounces 0 -o got.pfm --report report.json
holds report.json '.samples == 2048 * 2048'

# Ctrl-C saves the picture so far.
rm -f log got.pfm
FAULT=delay FAULT_CALL=clFlush FAULT_NTH=12 start "$TESSERA" render "${picture[@]}" --spp 16000000 2>err
eventually test -s log
kill -INT "$child"
status=0
wait "$child" || status=$?
[[ $status == 130 && -s got.pfm ]] || fail "status $status after Ctrl-C"
holds report.json '(.complete | not) and .samples > 0'
