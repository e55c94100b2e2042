#!/bin/bash
# Light that only photons find: it is right by default, and has the same bits however it is split.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
cases=$TESSERA_TESTS/data/cases/light-behind-glass
view=(--env none --eye '0,.9,3' --target '0,0,0' --fov 4 --size 64x64 --report report.json)

# A slab has two faces, and so lets 92.3% through where a thin pane lets 96%.
for light in directional point; do
    expect 0 "$TESSERA" render "$cases/$light-thin.gltf" "${view[@]}" -o thin.pfm --strict
    holds report.json '.photons == null'
    expect 0 "$TESSERA" render "$cases/$light-solid.gltf" "${view[@]}" -o solid.pfm --strict
    holds report.json '.photons.reason == "missing-light" and .photons.light_paths > 0'
    near "$light light behind solid glass" "$(mean solid.pfm)" "$(mean thin.pfm)" 0.007
done
attempt "$TESSERA" render "$cases/point-solid.gltf" "${view[@]}" -o off.pfm --caustics off --spp 4
holds report.json '.photons == null'
near "the path tracer alone" "$(mean off.pfm)" "0 0 0" 0.002

# A caustic of a map's sun counts however small it is in the picture.
convert -size 2048x1024 xc:black -fill white -draw 'point 400,240' sun.pfm
expect 0 "$TESSERA" render "$TESSERA_TESTS/data/cases/liquid-in-glass/overlap.gltf" --eye 8,6,12 --ground --env sun.pfm --env-strength 1e5 \
    --size 640x360 --crop 0,0,2,2 --spp 1 -o sun.png --report report.json
holds report.json '.photons.reason == "missing-light"'

export POCL_DEVICES="basic basic"
picture=("$TESSERA" render "$medley" --caustics on --size 48x32 --spp 12 --report report.json)
expect 0 "${picture[@]}" -o expected.pfm --devices 0
holds report.json '.photons.reason == "option"'
# equals WHAT OPTION...
equals() {
    expect 0 "${picture[@]}" -o got.pfm "${@:2}"
    same expected.pfm got.pfm "$1"
}
equals "two devices and small tiles" --tile 7
equals "lock-step" --sync finish
equals "the wavefront" --kernel wavefront --devices 0
equals "the audit" --audit 1
holds report.json '.warnings == [] and ([.devices[].audited_samples] | add) == .samples'
OPENCL_LAYERS=$FAULT_LAYER FAULT=fail FAULT_LASTING=1 FAULT_DEVICE=0 FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=12 \
    equals "failover"
holds report.json '.devices[0].status == "failed"'
OPENCL_LAYERS=$FAULT_LAYER FAULT=skip FAULT_LOG=strikes FAULT_NTH=9 equals "a kernel that the driver skips" --devices 0
said 'cut short'
expect 0 "${picture[@]}" --spp 5 -o early.pfm --checkpoint job.film
equals "resumed" --checkpoint job.film --resume
holds report.json '.warnings == []'

expect 0 "${picture[@]}" --samples 0:7 -o first.film
expect 0 "${picture[@]}" --samples 7:12 -o second.film
expect 0 "$TESSERA" merge second.film first.film -o got.pfm --strict
never_said warning
same expected.pfm got.pfm "parts"
expect 0 "${picture[@]}" --crop 20,9,11,5 -o crop.pfm
[[ $(pixels crop.pfm | cut -d' ' -f3-) == "$(pixels expected.pfm | awk '$1 >= 20 && $1 < 31 && $2 >= 9 && $2 < 14' | cut -d' ' -f3-)" ]] ||
    fail "a crop has other pixels"

if [[ -x $TESSERA_MPI ]]; then
    POCL_DEVICES=basic expect 0 "${on_loopback[@]}" -n 2 "$TESSERA_MPI" "${picture[@]:2}" -o got.pfm
    same expected.pfm got.pfm "MPI"
fi

expect 0 "${picture[@]}" --stereo sbs --spp 4 -o expected.pfm --devices 0
equals "a device for each eye" --stereo sbs --spp 4 --eye-devices 1,0
expect 0 "${picture[@]}" --noise 0.15 --spp 32 -o expected.pfm --devices 0
holds report.json '.samples < 48 * 32 * 32'
equals "adaptive sampling" --noise 0.15 --spp 32

# The first release's samples lack this light.
cp "$TESSERA_TESTS/data/first-release/dark-glass.film" .
expect 0 "$TESSERA" render "$cases/directional-solid.gltf" "${view[@]}" --size 8x8 --spp 4 -o got.pfm \
    --checkpoint dark-glass.film --resume
said 'dark-glass.film: only some .* too dark'
