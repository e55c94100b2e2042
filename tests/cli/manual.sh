#!/bin/bash
# Runs the commands that the manual and the help show, on a small scene and at a small size.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

root=$TESSERA_TESTS/..
for name in room chair walk; do
    cp "$medley" $name.glb
done
cp "$TESSERA_TESTS/data/wedge.stl" part.stl
cp "$TESSERA_TESTS/data/wedge.ply" ball.ply
cp "$TESSERA_TESTS/data/transforms.json" .
expect 0 "$TESSERA" render "$medley" --size 16x8 --spp 1 -o studio.hdr -o checkpoint.film

# Windows, the lab, MPI and the rarer kernel features have tests of their own, so here only their
# options are checked.
tessera() {
    local small=(--size 8x6 --spp 2)
    case $* in
    render*--light\ * | render*--fog* | render*--shutter*) small=(--help) ;;
    render*--samples*) small=(--size 8x6) ;;
    render*--frames*) small+=(--frames 0:2) ;;
    render*--devices\ gpu* | bench*--devices\ gpu*) small+=(--devices cpu) ;;
    render* | bench*) ;;
    view* | lab\ run* | lab\ check*.litmus*) small=(--help) ;;
    *) small=() ;;
    esac
    attempt "$TESSERA" "$@" "${small[@]}"
    # The denoiser is optional, and cli.denoise tells if it is missing.
    ((status == 0)) || grep -q 'needs Intel Open Image Denoise' err || fail "status $status from: $*"
    count=$((count + 1))
}
count=0
export SLURM_ARRAY_TASK_ID=0
awk '/^```/ { shown = $0 == "```sh" } shown' "$root/README.md" "$root"/docs/*.md >commands
for command in render view merge devices info lab bench; do
    "$TESSERA" $command --help | sed -n '/^Examples:/,$s/^  //p' | grep . >>commands || fail "$command has no example"
done
# Parts come before the merges of them.
sed -nE 's/^(build\/)?(tessera |first=)/\2/p; s/^srun tessera-mpi/tessera render/p' commands |
    awk '/ merge / { later = later $0 "\n"; next } { print } END { printf "%s", later }' >script
while read -r line <&3; do
    rm -f room.film
    eval "$line"
done 3<script
((count >= 30)) || fail "only $count commands were found"

for page in "$root/README.md" "$root"/docs/*.md; do
    while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
    done < <(grep -oP '\]\(\K(?!http)[^)#]+' "$page")
done
