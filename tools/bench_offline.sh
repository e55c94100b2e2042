#!/bin/bash
# Benchmarks of offline rendering. Usage: bench_offline.sh checkpoint|ranks|adaptive|turntable SPP ARGUMENT...
# The arguments go to `tessera render`. TESSERA names the program, with tessera-mpi beside it.
set -euo pipefail
tessera=${TESSERA:-$(dirname "$0")/../build/tessera}
benchmark=${1:?which benchmark?} spp=${2:?how many samples?}
arguments=("${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
launcher=("$tessera" render) format=png

# For a field of devices, it is the last device's.
field() {
    sed -n "s/^ *\"$1\": \([^,]*\),\?$/\1/p" "$work/report.json" | tail -1
}

# Prints the seconds that it took.
render() {
    "${launcher[@]}" "${arguments[@]}" --quiet --report "$work/report.json" -o "$work/picture.$format" "$@"
    field render_seconds
}

loopback_bytes() {
    awk '$1 == "lo:" {print $2}' /proc/net/dev
}

# The mean of (value - right)^2 / (right^2 + 0.01), in millionths.
error() {
    oiiotool "$work/picture.pfm" "$work/converged.pfm" --sub --powc 2 "$work/converged.pfm" --powc 2 --addc 0.01 \
        --div --mulc 1e6 --printstats | awk '/Stats Avg/ {print ($3 + $4 + $5) / 3}'
}

render --spp 1 >/dev/null
case $benchmark in
checkpoint)
    plain=$(render --spp "$spp")
    kept=$(render --spp "$spp" --checkpoint "$work/a.film" --checkpoint-every "${EVERY:-30}")
    awk "BEGIN {printf \"%.2f s without, %.2f s with checkpoints: %+.2f%%\n\", $plain, $kept, 100 * ($kept / $plain - 1)}"
    ;;
ranks)
    export POCL_DEVICES=basic
    for ranks in ${RANKS:-1 2}; do
        launcher=(mpirun --oversubscribe --bind-to none --mca pml ob1 --mca btl "self,tcp"
            --mca btl_tcp_if_include lo -n "$ranks" "$tessera-mpi")
        render --spp 8 >/dev/null
        before=$(loopback_bytes)
        seconds=$(render --spp "$spp")
        awk "BEGIN {printf \"%d ranks: %.2f s, %.2f times one, %.2f MB/s of traffic, film %s\n\", $ranks, $seconds,
            ${alone:=$seconds} / $seconds, ($(loopback_bytes) - $before) / $seconds / 1e6, $(field film_hash)}"
    done
    ;;
adaptive)
    format=pfm
    render --spp $((4 * spp)) --seed 1 >/dev/null
    mv "$work/picture.pfm" "$work/converged.pfm"
    for count in $((spp / 16)) $((spp / 4)) "$spp"; do
        echo "--spp $count: $(render --spp "$count") s, error $(error)"
    done
    for noise in 0.03 0.015; do
        echo "--noise $noise: $(render --noise $noise) s, error $(error)"
    done
    ;;
turntable)
    seconds=$(render --spp "$spp" --frames 0:100 --turntable)
    awk "BEGIN {printf \"100 frames in %.2f s (%.2f s with start and end), device busy %.1f%%\n\",
        $seconds, $(field total_seconds), 100 * $(field busy_seconds) / $seconds}"
    ;;
*) echo "no such benchmark: $benchmark" >&2 && exit 2 ;;
esac
