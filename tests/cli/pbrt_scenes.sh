#!/bin/bash
# Each of the shared pbrt-v4 scenes beside pbrt's own render: the median block is within 5%.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
need_shared

for folder in "$TESSERA_SHARED"/pbrt/*; do
    size=$(sed -n '2{s/ /x/p;q}' "$folder/pbrt.pfm")
    patience=500 expect 0 "$TESSERA" render "$folder/scene-v4.pbrt" --size "$size" --spp 12 --strict -o own.pfm
    median=$(paste <(pixels own.pfm) <(pixels "$folder/pbrt.pfm") |
        awk '{ block = int($1 / 16) "," int($2 / 16); own[block] += $3 + $4 + $5; theirs[block] += $8 + $9 + $10 }
            END { for (block in own) if (theirs[block] > 0.01) print sqrt((own[block] / theirs[block] - 1) ^ 2) }' |
        sort -g | awk '{ errors[NR] = $1 } END { print errors[int((NR + 1) / 2)] }')
    echo "$folder: $median"
    between "$folder" "$median" 0 0.05
done
