#!/bin/bash
# The sync lab on PoCL: its guarantees, its detectors, its reports, and users' own tests.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

# verdicts NAME=PATTERN...: every result of each experiment in `out` matches.
verdicts() {
    for pair in "$@"; do
        holds out "map(select(.experiment == \"${pair%=*}\") | .verdict) | length > 0 and all(test(\"^(${pair#*=})$\"))"
    done
}

expect 0 "$TESSERA" lab list --json
count=$(jq length out)
expect 0 "$TESSERA" lab run --all --json --html lab.html
holds out "length == $count and all(.device == 0) and ([.[].forms[] | select(.correct)] | length > 20 and all(.failures == 0 and (.trials > 0) == (.verdict == \"held\")))"
verdicts reduction=observed global-barrier=gave-up kernel-boundary=observed occupancy='held|gave-up|untested' foreign-event=held \
    user-event=held failed-event=driver-hung divergent-barrier=unsupported skew=unsupported waiting=measured \
    turns=measured display=measured
holds out '.[] | select(.experiment == "skew") | .notes[0] | test("second device")'
holds out '.[] | select(.experiment == "lock-step") | .measurements[0].value >= 1 and (.bars | length) > 3'
xmllint --noout lab.html || fail "the page is not well-formed"
! grep -E "<script|(src|href)='[^#d]" lab.html || fail "the page is not self-contained"
[[ $(grep -c '<pre></pre>' lab.html) == 0 ]] || fail "an experiment shows no code"
grep -q '<th>0 .*<small>3\.' lab.html || fail "the summary names no driver"
! grep -E 'lab_launch|LAB_CALL' lab.html || fail "the code is not OpenCL's"
[[ $(identify -format '%wx%h %k' lab-composite-events.png) == '192x128 2' ]] || fail "the whole frame is not whole"

POCL_DEVICES="basic basic" expect 0 "$TESSERA" lab run skew host-relay bandwidth --json
verdicts skew=measured host-relay='observed|not-observed' bandwidth=measured
holds out 'all(.devices == [0, 1]) and (.[0].bars | map(.value) | add) == 24 and (.[2].bars | length) == 4'
POCL_DEVICES=basic expect 0 "$TESSERA" lab run user-event fence-flag
grep -q 'did not return from clSetUserEventStatus' out || fail "the hang is not named"
grep -q 'That proves nothing' out || fail "a race that did not show is not explained"

# Write-to-read causality, as a Windows editor saves it, under a name that is not HTML.
printf '# </pre> \xe2\x80\x94\r\nx = 1\r\na = x; fence; y = 2\r\nB=Y;c=x;\r\n' | iconv -f utf-8 -t utf-16 >'<wrc>.litmus'
expect 0 "$TESSERA" lab run '<wrc>.litmus' --json --html own.html
holds out '.[0] | .experiment == "<wrc>.litmus" and (.bars | length > 0 and
    all(.label | test("^a=[01] b=[02] c=[01]$") != startswith("a=1 b=2 c=0")))'
xmllint --noout own.html || fail "a user's text became markup"
printf 'x = 1\n\na = q\n' >wrong.litmus
expect 1 "$TESSERA" lab run wrong.litmus
said 'wrong.litmus: line 3: "a=q" is not'
expect 2 "$TESSERA" lab run reducton
said 'the nearest is reduction'
expect 1 "$TESSERA" lab run reduction --html missing/lab.html

# A driver that breaks its promises is caught. The kernel cache would hide the first fault.
export OPENCL_LAYERS=$FAULT_LAYER FAULT_LASTING=1
TESSERA_CACHE_DIR=$work/cache FAULT=no-barriers expect 0 "$TESSERA" lab run lock-step litmus-sb --json
verdicts lock-step=violated
holds out '.[1] | .verdict == "violated" or ([.forms[0, 1].failures] | min < 100)' # Where two cores ran at once.
FAULT=corrupt expect 0 "$TESSERA" lab run reduction fence-flag counters group-order occupancy kernel-boundary queue-order markers \
    early-read composite --json
holds out 'map(select(.verdict != "gave-up")) | length > 8 and all(.verdict == "violated")'
POCL_DEVICES="basic basic" FAULT=corrupt FAULT_NTH=2 FAULT_LASTING=0 expect 0 "$TESSERA" lab run composite --json --html two.html
holds out '.[0] | .verdict == "violated" and .devices == [0, 1] and .device == 1'
grep -q "<td></td><td></td><td><span class='verdict violated'" two.html || fail "the verdict is not under its device"
FAULT=skip expect 0 "$TESSERA" lab run user-event --json
verdicts user-event=violated
if (($(nproc) > 1)); then
    FAULT=no-waits expect 0 "$TESSERA" lab run two-queues --json
    verdicts two-queues=violated
fi
FAULT=hang FAULT_CALL=clEnqueueNDRangeKernel expect 0 "$TESSERA" lab run counters --json --device-timeout 1
verdicts counters=driver-hung
FAULT=crash FAULT_CALL=clEnqueueNDRangeKernel expect 1 "$TESSERA" lab run counters flush --json
holds out 'length == 2 and all(.error | test("ended without a result"))'
