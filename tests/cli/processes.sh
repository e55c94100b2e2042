#!/bin/bash
# The drivers' processes: none outlives the render, and Tessera manages where it cannot have them.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

picture=("$TESSERA" render "$medley" --size 96x64 --spp 32 -o got.pfm --report report.json)
expect 0 "${picture[@]}"
mv got.pfm clean.pfm
! ldd "$(dirname "$TESSERA")/tessera-device" | grep 'libstdc++' || fail "drivers get the system's C++ runtime"

has_ended() {
    [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"
}

# Starts a render that stops in its driver, and sets `driver` to that one's process.
start_stalled() {
    rm -f log
    OPENCL_LAYERS=$FAULT_LAYER FAULT=hang FAULT_CALL=clFlush FAULT_NTH=4 FAULT_LOG=$work/log start "${picture[@]}" 2>err
    eventually test -s log
    driver=$(pgrep -P "$child")
    ! grep -q pocl "/proc/$child/maps" || fail "the driver is loaded into the render's own process"
}
start_stalled
kill -9 "$driver"
wait "$child" || fail "the render did not outlive its driver"
same clean.pfm got.pfm
start_stalled
kill -9 "$child"
patience=5 eventually has_ended "$driver"
start_stalled
kill -TERM "$child"
wait "$child" || true
has_ended "$driver" || fail "a driver is left at the exit"

TESSERA_DEVICE_PROGRAM=$work/missing expect 0 "${picture[@]}"
said 'missing.*drivers run in this process'
same clean.pfm got.pfm
TESSERA_DEVICE_PROGRAM=/bin/true expect 0 "${picture[@]}"
said 'another release.*drivers run in this process'
cp "$TESSERA" alone
expect 0 ./alone "${picture[@]:1}"
never_said warning

# A limit on the size of files leaves no shared memory.
(ulimit -f 100000 && expect 0 "${picture[@]}")
never_said warning
same clean.pfm got.pfm

# A driver that dies as it is loaded hides no other.
echo '#include <stdlib.h>
__attribute__((constructor)) static void die(void) { abort(); }' | cc -x c -shared -fPIC - -o broken.so
echo "$work/broken.so" >vendors/broken.icd
expect 0 "${picture[@]}"
said 'cannot list the devices of .*broken.so: its driver crashed'
rm vendors/broken.icd

no_home=(env -u POCL_CACHE_DIR -u XDG_CACHE_HOME HOME=/proc/nobody)
expect 0 "${no_home[@]}" TMPDIR="$work" "$TESSERA" devices
expect 1 "${no_home[@]}" TMPDIR=/proc/nowhere "$TESSERA" devices
said '/proc/nobody'

# The peak memory is the render's own, however large the program that started it.
(
    ballast=$(head -c 150000000 /dev/zero | tr '\0' x)
    expect 0 "$TESSERA" bench --size 8x8 --spp 1 --devices 0 --json
    holds out ".peak_memory_bytes > 1e6 and .peak_memory_bytes < ${#ballast}"
)
