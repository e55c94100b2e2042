#!/bin/bash
# What the first release, commit 67ba026, offered and stored goes on working.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
first=$TESSERA_TESTS/data/first-release
cp "$first"/*.film "$TESSERA_TESTS"/data/{everything.gltf,medley.gltf,sky.hdr} .

while read -r command options <&3; do
    expect 0 "$TESSERA" "$command" --help
    for option in $options; do
        grep -qE -- "^  (-., )?$option " out || fail "$command has lost $option"
    done
done 3<"$first/options.txt"

expect 0 "$TESSERA" render medley.gltf --size 8x8 --spp 1 -o a.pfm --report report.json
holds report.json "$(<"$first/report-fields.json") - [paths | map(strings) | join(\".\")] == []"

# resumes FILM ARGUMENT...: with a notice, and to about the picture of an unbroken run of today.
resumes() {
    expect 0 "$TESSERA" render "${@:2}" -o unbroken.exr -o unbroken.pfm --report whole.json
    expect 0 "$TESSERA" render "${@:2}" -o resumed.exr -o resumed.pfm --report rest.json --checkpoint "$1" --resume
    said "$1: .*kernels"
    holds rest.json "0 < .devices[0].samples and .devices[0].samples < .samples and .spp == $(jq .spp whole.json)"
    near "$1" "$(mean resumed.pfm)" "$(mean unbroken.pfm)" 0.02
}
resumes plain.film medley.gltf --size 12x8 --spp 8
resumes layers.film everything.gltf --cull --pose 0.5 --variant antique --env sky.hdr --env-rotation 30 \
    --aov all --transparent --stereo tb --size 12x8 --crop 2,1,6,4 --clamp 9 --seed 5 --spp 8
resumes adaptive.film medley.gltf --size 16x8 --noise 0.01 --spp 64

# Its films show what they showed then, and count by their samples in a merge.
for film in plain layers adaptive; do
    expect 0 "$TESSERA" merge "$first/$film.film" -o opened.pfm
    between "the largest change in $film.film" "$(largest_change opened.pfm "$first/$film.pfm")" 0 1e-6
done
expect 0 "$TESSERA" render medley.gltf --size 12x8 --samples 3:8 -o rest.film -o rest.pfm
expect 0 "$TESSERA" merge "$first/plain.film" rest.film -o merged.pfm
said "rest.film: .*kernels"
near "the merged film" "$(mean merged.pfm)" \
    "$(echo "$(mean "$first/plain.pfm") $(mean rest.pfm)" | awk '{ for (c = 1; c <= 3; c++) print (3 * $c + 5 * $(c + 3)) / 8 }')" 1e-4
expect 0 "$TESSERA" merge "$TESSERA_TESTS/data/version-2.film" -o opened.pfm
same opened.pfm "$TESSERA_TESTS/data/version-2.pfm"
expect 0 "$TESSERA" merge "$TESSERA_TESTS/data/version-3.film" -o opened.exr
command -v oiiotool >/dev/null || lack oiiotool
oiiotool opened.exr "$TESSERA_TESTS/data/version-3.exr" --fail 0 --diff >err || fail "a layer of version 3 has changed"
