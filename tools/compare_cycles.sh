#!/bin/bash
# Samples a second of Tessera and of Cycles on the same CPU cores, in the three benchmark rooms.
# Usage: tools/compare_cycles.sh FOLDER_OF_SCENES FOLDER_FOR_PICTURES
set -euo pipefail
scenes=$(realpath "$1")
pictures=$(realpath -m "$2")
cd "$(dirname "$0")/.."
. tools/packages.sh
install_packages blender python3-numpy jq
mkdir -p "$pictures"

samples=64
printf '%-12s %18s %18s %6s\n' scene 'Tessera Msamples/s' 'Cycles Msamples/s' ratio
while read -r room width height radiance; do
    build/tessera render "$scenes/$room.glb" --devices cpu --size "${width}x$height" --spp $samples \
        --bounces 8 --env "$radiance,$radiance,$radiance" --tonemap none --quiet \
        -o "$pictures/$room-tessera.png" --report "$pictures/$room.json"
    # Blender takes its Python from the PATH.
    cycles=$(PATH=/usr/bin:$PATH blender --background --python-exit-code 1 --python tools/cycles_speed.py -- \
        "$scenes/$room.glb" "$width" "$height" $samples 8 "$radiance" "$pictures/$room-cycles.png" </dev/null 2>"$pictures/cycles.log" |
        sed -n 's/^samples_per_second //p')
    jq -r --arg room "$room" --argjson cycles "$cycles" \
        '(.samples / .render_seconds) as $own | [$room, $own / 1e6, $cycles / 1e6, $own / $cycles] | @tsv' \
        "$pictures/$room.json" | xargs printf '%-12s %18.2f %18.2f %6.2f\n'
done <<'END'
classroom 480 270 4
living-room 480 270 8
staircase 270 480 0
END
