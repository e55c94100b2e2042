#!/bin/bash
# Time spent stopped, as by Ctrl-Z or a batch scheduler, counts against no deadline.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

picture=("$TESSERA" render "$medley" --size 96x64 -o a.pfm --report report.json)
expect 0 "${picture[@]}" --spp 1

# Stops the render for 4 s while its driver is in a call that lasts half a second.
suspend_within() {
    rm -f log
    OPENCL_LAYERS=$FAULT_LAYER FAULT=delay FAULT_CALL=$1 FAULT_NTH=$2 FAULT_MS=500 FAULT_LOG=$work/log \
        start "${picture[@]}" "${@:3}" 2>err
    eventually test -s log
    kill -STOP "$child"
    sleep 4
    kill -CONT "$child"
    resumed=$EPOCHREALTIME
    wait "$child" || fail "the render failed after being stopped in $1"
    never_said warning
    holds report.json '.complete and .devices[0].status == "ok"'
}

suspend_within clBuildProgram 1 --spp 4 --build-timeout 3.5
suspend_within clFlush 3 --time 3 --device-timeout 3.5
# Had the stop counted, it would have ended at once.
jq -en "$EPOCHREALTIME - $resumed > 1" >/dev/null || fail "--time counted the time spent stopped"
