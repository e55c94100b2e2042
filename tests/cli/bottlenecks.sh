#!/bin/bash
# Causes each bottleneck and checks the verdict; then checks the timeline.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

export POCL_DEVICES="basic basic"
for device in 0 1; do
    expect 0 "$TESSERA" render "$medley" --size 8x8 --spp 1 -o a.pfm --devices $device
done
export OPENCL_LAYERS=$FAULT_LAYER

# verdict KIND WORDS OPTIONS...
verdict() {
    local kind=$1 words=$2
    shift 2
    expect 0 "$TESSERA" render "$medley" --size 128x96 -o a.pfm --report report.json "$@"
    holds report.json ".bottleneck_kind == \"$kind\" and (.bottleneck | test(\"$words\"))"
    said "$words"
}

verdict compute '^Compute is the limit' --time 2 --devices 0
holds report.json '(.devices[0] | .busy_seconds + .transfer_seconds + .idle_seconds) / .render_seconds |
    . > 0.99 and . < 1.01'
verdict start-up '^Start-up is the limit' --size 1x1 --spp 1
never_said pilot
FAULT=slow-read FAULT_LASTING=1 FAULT_MS=60 verdict transfers '^Transfers are the limit' --time 2 --devices 0
# One tile at one sample cannot be shared out, so the device that is done first has to wait.
verdict tail '^The tail is the limit' --size 1100x1000 --tile 1000 --spp 1 --env 1,1,1

# A thread that is slow to feed its device, and threads that have to share one core.
FAULT=delay FAULT_CALL=clWaitForEvents FAULT_LASTING=1 FAULT_MS=60 verdict host-cpu '^The host CPU' --time 2 --devices 0
holds report.json '.bottleneck | contains("--devices gpu") | not'

# Each frame's trials of the windows have a thousand times its own samples.
put_everything_indoors
draft=("$TESSERA" render "${everything[@]}" --env '1,1,1' --size 8x8 --spp 1 --frames 0:12 --caustics off --devices 0 -o 'a#.pfm')
expect 0 "${draft[@]}"
said 'went to the pilot.*--windows off'
expect 0 "${draft[@]}" --windows off
never_said pilot

# Pictures that go into a pipe which is read late.
ln -s /dev/stdout late.pfm
"$TESSERA" render "$medley" --size 256x256 --spp 1 --bounces 0 -o late.pfm --devices 0 --report report.json -q |
    (head -c 1 && sleep 2 && cat) >/dev/null
holds report.json '.bottleneck_kind == "saving" and (.bottleneck | test("^Saving is the limit"))'
holds report.json '.save_seconds > 1 and .save_seconds < .total_seconds'

if [[ -r /proc/self/schedstat ]]; then
    one_core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    expect 0 taskset -c "$one_core" "$TESSERA" render "$medley" --size 128x96 --time 2 -o a.pfm --report report.json
    holds report.json '.bottleneck_kind == "host-cpu"'
fi

FAULT=delay FAULT_CALL=clFlush FAULT_LOG=$work/running start "$TESSERA" render "$medley" --spp 100000 -o b.pfm --devices 0 -q
eventually test -s running
verdict shared-device "^A shared device is the limit.*process $child" --time 2 --devices 0
kill -9 "$child"

for sync in events finish; do
    expect 0 "$TESSERA" render "$medley" --size 128x96 --time 1 -o a.pfm --trace trace.json --report report.json --sync $sync
    holds trace.json '.traceEvents | [.[] | select(.name == "thread_name") | .args.name] |
        length == 9 and any(. == "saving") and any(test("^1 host thread")) and any(test("^1 queue: "))'
    holds trace.json '[.traceEvents[].cat] | contains(["queued", "running", "transfer", "wait", "barrier", "merge"])'
    holds trace.json '[.traceEvents[] | select(.cat == "event")] | length > 0 and
        (group_by(.id) | all(length == 2 and .[0].ph == "s" and .[1].ph == "f" and .[0].ts <= .[1].ts))'
    # On one clock, each unit is submitted, run, read back and merged in that order.
    holds trace.json '[.traceEvents[] | select(.ph == "X" and .args.unit > 0)] | group_by([.args.unit, (.tid - 2) / 3 | floor]) |
        map(map({(.cat): .}) | add | select(.merge)) | length > 5 and all(
            .submit.ts <= .running.ts and .running.ts + .running.dur <= .transfer.ts + 1 and
            .transfer.ts + .transfer.dur <= .merge.ts + 1000)'
done
expect 0 "$TESSERA" render "$medley" --size 64x48 --spp 32 -o a.pfm --trace trace.svg
xmllint --noout trace.svg || fail "the timeline is not well-formed"
grep -q '<title>running' trace.svg || fail "the timeline has no spans"

expect 0 "$TESSERA" bench "$medley" --scaling --simulate 1,15,200 --spp 2 --json
holds out '.simulated and [.runs[] | [(.devices | length), .sync]] ==
    [[1, "events"], [1, "events"], [1, "events"], [2, "events"], [2, "finish"], [3, "events"], [3, "finish"]] and
    .runs[6].bottleneck_kind == "tail"'
