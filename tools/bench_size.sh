#!/bin/bash
# Times loading and tree building for meshes of growing size, and for many instances of one.
# Usage: bench_size.sh [MILLIONS_OF_TRIANGLES...]
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

measure() {
    build/tessera bench "$2" --size 64x64 --spp 1 --json 2>/dev/null |
        jq -r --arg name "$1" '[$name, .load_seconds, .build_seconds, .peak_memory_bytes / 1e6] | @tsv' |
        awk -F '\t' '{ printf "%-28s %7.2f %8.2f %8.0f\n", $1, $2, $3, $4 }'
}

# A bumpy, smooth-shaded ball of about this many triangles.
write_ball() {
    awk -v triangles="$1" 'BEGIN {
        n = int(sqrt(triangles / 2) + 0.5); pi = atan2(0, -1); print "s 1"
        for (i = 0; i <= n; i++) for (j = 0; j < n; j++) {
            a = pi * i / n; b = 2 * pi * j / n; r = 1 + 0.05 * sin(40 * a) * sin(31 * b)
            printf "v %.6f %.6f %.6f\n", r * sin(a) * sin(b), r * cos(a), r * sin(a) * cos(b)
        }
        for (i = 0; i < n; i++) for (j = 0; j < n; j++)
            print "f", i * n + j + 1, (i + 1) * n + j + 1, (i + 1) * n + (j + 1) % n + 1, i * n + (j + 1) % n + 1
    }' >"$work/ball.obj"
}

build/tessera render tests/data/wedge.stl --size 1x1 --quiet -o "$work/warm.pfm"
printf '%-28s %7s %8s %8s\n' scene 'read s' 'build s' 'peak MB'
(($#)) || set -- 1 3 10
for millions in "$@"; do
    write_ball "${millions}e6"
    measure "$millions million, as OBJ text" "$work/ball.obj"
done
write_ball 1e5
gltfpack -i "$work/ball.obj" -o "$work/ball.gltf" -noq
for count in 2 100000; do
    jq --argjson count $count '.nodes = [range($count) | {mesh: 0, translation: [. % 317 * 3, 0, (. / 317 | floor) * 3]}] |
        .scenes = [{nodes: [range($count)]}]' "$work/ball.gltf" >"$work/many.gltf"
    build/tessera render "$work/many.gltf" --size 1x1 --quiet -o "$work/warm.pfm"
    measure "$count instances of 100,000" "$work/many.gltf"
done
