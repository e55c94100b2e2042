#!/bin/bash
# What a render farm's manager relies on: frame lists and progress that a program can read.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

turn=("$TESSERA" render "$TESSERA_TESTS/data/wedge.stl" --size 16x12 --spp 2)

# gives LIST "FRAME..."
gives() {
    rm -f ./*.pfm
    expect 0 "${turn[@]}" --frames "$1" --turn-frames 12 -o '##.pfm'
    never_said warning
    [[ $(basename -s .pfm ./*.pfm | xargs) == "$2" ]] || fail "--frames $1 gives $(echo ./*.pfm)"
}
gives 5 05
gives 1-3 "01 02 03"
gives 1-10x4 "01 05 09"
gives 2:8:3 "02 05"
gives 7,1-2,2 "01 02 07"
for list in 3-1 1-4x0 '1,' a-b; do
    expect 2 "${turn[@]}" --frames "$list" -o a.png
    said --frames
done

expect 0 "${turn[@]}" --frames 0:12 -o 'whole-##.pfm' --progress json
same whole-07.pfm 07.pfm
jq -s . err >events.json || fail "not every line is JSON"
holds events.json '[.[] | select(.event == "file").path] | sort == [range(12) | "whole-\(100 + . | tostring | .[1:]).pfm"]'
holds events.json 'map(select(.event == "progress")) | (map(.share) | . == sort and last == 1) and last.seconds_left == 0'
holds events.json 'last.event == "summary"'

expect 0 "${turn[@]}" --frames 6:9 -o 'part-"#.pfm' --progress json
jq -s . err >events.json
holds events.json 'any(.event == "warning" and (.message | test("--turn-frames"))) and any(.path == "part-\"8.pfm")'
expect 1 "$TESSERA" render absent.glb -o a.png --progress json
holds err '.event == "error" and (.message | test("absent.glb"))'
