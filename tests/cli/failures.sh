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
    holds report.json "(.devices[0].status | test(\"$health\")) and (.devices[1:] | all(.status == \"ok\")) and
        .samples == 96 * 64 * 64 and .samples == ([.devices[].samples] | add)"
}

# recovers PATTERN: alone, and after one warning.
recovers() {
    survives ok --devices 0 "${@:2}"
    said "device 0 .* is started again: $1"
    holds report.json '.devices[0].restarts == 1 and (.warnings | length == 1)'
}

FAULT=fail FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=8 recovers 'clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES'
FAULT=crash FAULT_CALL=clFlush FAULT_NTH=3 recovers 'its driver crashed \(Killed'
FAULT=abort FAULT_CALL=clFlush FAULT_NTH=3 recovers 'its driver crashed \(Aborted' --sync finish
FAULT=exit FAULT_CALL=clFlush FAULT_NTH=3 recovers 'its driver exited'
FAULT=hang FAULT_CALL=clFlush FAULT_NTH=3 recovers 'it gave no sign for 2.00 s while rendering' --device-timeout 2
for nth in 11 12 13 14 15; do # Each event of one unit.
    FAULT=event FAULT_NTH=$nth recovers 'a command failed'
done
FAULT=skip FAULT_NTH=5 recovers '.*cut short'
for fault in flip nudge; do
    FAULT=$fault FAULT_NTH=4 recovers '.*checksum does not match'
done

FAULT=fail FAULT_LASTING=1 FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=8 survives failed
holds report.json '.devices[0].samples > 0'
FAULT=crash FAULT_LASTING=1 FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=8 survives failed --sync finish
FAULT=fail FAULT_LASTING=1 FAULT_CALL=clCreateBuffer survives failed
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
# Its late result must not be counted a second time.
FAULT=delay FAULT_CALL=clFinish FAULT_NTH=2 FAULT_MS=2030 survives 'ok|hung' --device-timeout 2 --sync finish

# With no device left, the work so far is saved, and the job can be taken up again.
for fault in hang crash; do
    rm -f log got.pfm job.film part.film
    FAULT=$fault FAULT_LASTING=1 FAULT_CALL=clFlush FAULT_NTH=6 expect 1 "$TESSERA" render "${picture[@]}" \
        --devices 0 --device-timeout 1 --checkpoint job.film -o part.film
    said 'and is dropped'
    said 'no device is left; the picture so far is saved, and --resume goes on from here'
    holds report.json '(.complete | not) and .spp > 0 and .spp < 64 and .samples == 96 * 64 * .spp and .devices[0].restarts <= 4'
    expect 0 "$TESSERA" merge part.film -o merged.pfm
    same merged.pfm got.pfm
    expect 0 "$TESSERA" render "${picture[@]}" --checkpoint job.film --resume
    same clean.pfm got.pfm "resumed after the last device"
done

# A driver that never answers while devices are listed.
rm -f log
FAULT_DEVICE=-1 FAULT=hang FAULT_CALL=clGetDeviceIDs expect 1 "$TESSERA" render "${picture[@]}" --device-timeout 1
said 'did not answer within'

# The cache is cold for these options.
cold() {
    rm -f log
    TESSERA_KERNEL_OPTIONS=-DUNCACHED FAULT_LASTING=1 expect 1 "$TESSERA" render "${picture[@]}" --devices 0 "$@"
}
FAULT=crash FAULT_CALL=clCreateProgramWithSource cold
said 'failed and is dropped: its driver crashed'
[[ $(wc -l <log) == 3 ]] || fail "not three attempts: $(<log)"
FAULT=hang FAULT_CALL=clCreateProgramWithSource cold --build-timeout 0.5 --device-timeout 0.5
said 'hung and is dropped: .* while building'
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
rm -f log
FAULT=crash FAULT_CALL=clCreateProgramWithSource expect 0 "$TESSERA" render "${picture[@]}" --devices 0
never_said warning

forget_verdicts() {
    rm -f cache/*.verdict
}
forget_verdicts
FAULT=corrupt FAULT_LASTING=1 survives failed
said 'it failed the self-test'
forget_verdicts
FAULT=nudge survives ok
said 'right but not bit-exact'
holds report.json '.devices[0].exact == false'
FAULT=delay survives skipped --exact # The verdict is cached by now.
FAULT=corrupt FAULT_LASTING=1 expect 1 "$TESSERA" devices --check --json
holds out '[.[].self_test] == ["failed", "exact"] and [.[].same_bits] == [false, true]'
rm -f log
FAULT=spoil expect 1 "$TESSERA" devices --check
[[ $(grep -o 'render: .* bits' out | tr '\n' ,) == 'render: other bits,render: the same bits,' ]] || fail "the check says: $(<out)"
forget_verdicts

# A device that cannot hold the scene is skipped, and does not limit the other.
FAULT=delay FAULT_MEMORY=3000000 survives skipped
said 'is skipped: the scene needs [0-9.]+ KiB and rendering 4.0 MiB more, but it has 2.9 MiB'
unset FAULT_DEVICE

# The image is far larger than the device's memory.
POCL_DEVICES=pthread FAULT_MEMORY=8000000 FAULT_MAX_BUFFER=2000000 \
    expect 0 "$TESSERA" render "$medley" --size 2048x2048 --spp 1 --bounces 0 -o got.pfm --report report.json
holds report.json '.samples == 2048 * 2048'

# These save the picture so far.
for signal in INT HUP; do
    rm -f log got.pfm
    FAULT=delay FAULT_CALL=clFlush FAULT_NTH=12 start "$TESSERA" render "${picture[@]}" --spp 16000000 2>err
    eventually test -s log
    kill -$signal "$child"
    status=0
    wait "$child" || status=$?
    [[ $status == 130 && -s got.pfm ]] || fail "status $status after SIG$signal"
    holds report.json '(.complete | not) and .samples > 0'
done
