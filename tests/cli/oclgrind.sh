#!/bin/bash
# Oclgrind finds no race or bad access in either kernel structure, and gives PoCL's bits.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

command -v oclgrind >/dev/null || lack oclgrind

expect 0 "$TESSERA" render --size 16x8 --spp 4 -o sky.hdr
put_everything_indoors
picture=("${everything[@]}" --size 11x9 --spp 2 --bounces 4 --tile 8 --windows on --env sky.hdr --device-timeout 200)
expect 0 "$TESSERA" render "${picture[@]}" -o expected.pfm --report report.json
holds report.json '.windows > 0'
for kernel in wavefront loop; do
    expect 0 oclgrind --data-races --uniform-writes --check-api --compute-units 2 --log findings \
        "$TESSERA" render "${picture[@]}" -o got.pfm --devices 0 --kernel $kernel --exact
    [[ -e findings && ! -s findings ]] || fail "$(head -40 findings)"
    same expected.pfm got.pfm $kernel
done

expect 1 oclgrind "$TESSERA" render -o a.pfm
said 'a simulator must be named'
