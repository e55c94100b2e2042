#!/bin/bash
# A scene starts on general kernels from the cache, and changes to its own in mid-frame.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

scene=("$TESSERA_TESTS/data/wedge.stl" --size 64x48 --caustics off)
expect 0 "$TESSERA" render "${scene[@]}" --spp 4 -o general.png --report general.json

# A cache with only what that render needed.
export TESSERA_CACHE_DIR=$work/cache
expect 0 "$TESSERA" render "${scene[@]}" --spp 1 -o a.png
unset TESSERA_ALL_FEATURES TESSERA_WAIT_FOR_KERNELS

count_programs() {
    find cache -name '*.kernels' | wc -l
}
programs=$(count_programs)
start "$TESSERA" render "${scene[@]}" --time 300 --checkpoint long.film -o long.png --report long.json --quiet
has_built() {
    (($(count_programs) == programs + 2)) && ! pgrep --parent "$(pgrep -d, --parent "$child")" >/dev/null
}
patience=250 eventually has_built
sleep 1
kill -INT "$child"
wait "$child" || true
holds long.json '.devices[0] | 0 < .general_kernel_samples and .general_kernel_samples < .samples'
holds long.json '.devices[0].note | test("general kernels")'

# The next render has its own at once, and all three ways give the same bits.
expect 0 "$TESSERA" render "${scene[@]}" --spp 4 -o own.png --report own.json
holds own.json ".devices[0].general_kernel_samples == 0 and .film_hash == $(jq .film_hash general.json)"
expect 0 "$TESSERA" render "${scene[@]}" --spp "$(jq .spp long.json)" -o own.png --report own.json
holds own.json ".film_hash == $(jq .film_hash long.json)"
