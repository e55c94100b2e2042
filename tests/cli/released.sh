#!/bin/bash
# What the first release, commit 67ba026, offered and stored goes on working.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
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

# resumes FILM ARGUMENT...: as an unbroken run of today, and with a notice.
resumes() {
    expect 0 "$TESSERA" render "${@:2}" -o unbroken.exr --report whole.json
    expect 0 "$TESSERA" render "${@:2}" -o resumed.exr --report rest.json --checkpoint "$1" --resume
    said "$1: .*kernels"
    holds rest.json "0 < .devices[0].samples and .devices[0].samples < $(jq .samples whole.json)"
    holds rest.json ".film_hash == $(jq .film_hash whole.json)"
}
resumes plain.film medley.gltf --size 12x8 --spp 8
resumes layers.film everything.gltf --cull --pose 0.5 --variant antique --env sky.hdr --env-rotation 30 \
    --aov all --transparent --stereo tb --size 12x8 --crop 2,1,6,4 --clamp 9 --seed 5 --spp 8
resumes adaptive.film medley.gltf --size 16x8 --noise 0.01 --spp 64

expect 0 "$TESSERA" render medley.gltf --size 12x8 --spp 8 -o whole.pfm
expect 0 "$TESSERA" render medley.gltf --size 12x8 --samples 3:8 -o rest.film
expect 0 "$TESSERA" merge "$first/plain.film" rest.film -o merged.pfm
said "rest.film: .*kernels"
same merged.pfm whole.pfm
