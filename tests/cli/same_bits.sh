#!/bin/bash
# The linear image does not depend on devices, tiles, kernel structure or scheduling.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

expect 0 "$TESSERA" render --size 16x8 --spp 4 -o sky.hdr

compare_variants() {
    local drivers
    expect 0 "$TESSERA" render "$@" -o expected.pfm
    for drivers in pthread "basic basic" "pthread basic"; do
        for variant in --tile=1 --tile=7 --tile=500 --sync=finish --kernel=wavefront; do
            [[ $variant != --kernel=wavefront || $drivers == pthread ]] || continue
            POCL_DEVICES=$drivers expect 0 "$TESSERA" render "$@" -o got.pfm "$variant"
            same expected.pfm got.pfm "$drivers, $variant"
        done
    done
}
compare_variants "${everything[@]}" --size 61x37 --spp 9 --env sky.hdr

# The paths in a CPU's bundle do not disturb each other, though some are indoors and some outside.
put_everything_indoors
mixed=("${everything[@]}" --size 61x37 --spp 9 --env sky.hdr --windows on --ground --eye "12,3,2" --target "0,1,0")
expect 0 "$TESSERA" render "${mixed[@]}" -o expected.pfm --kernel wavefront --report report.json
holds report.json '.windows > 0'
expect 0 "$TESSERA" render "${mixed[@]}" -o got.pfm --kernel loop
same expected.pfm got.pfm "indoors and outside"

# A frame's trials may run behind the frame before. With --noise, each of their figures counts.
turning=("${everything[@]}" --pose 1 --turntable --size 61x37 --spp 24 --noise 0.05 --env sky.hdr --caustics off --turn-frames 4)
POCL_DEVICES="pthread basic" expect 0 "$TESSERA" render "${turning[@]}" --frames 0:4 -o 'together-#.pfm'
for frame in 1 2 3; do
    expect 0 "$TESSERA" render "${turning[@]}" --frames $frame -o 'alone-#.pfm'
    same together-$frame.pfm alone-$frame.pfm "frame $frame"
done

# Both devices really take part, and the result is still the same.
export POCL_DEVICES="pthread basic"
expect 0 "$TESSERA" render "$medley" --size 1x1 -o warm.pfm --devices 1 # Or it is still building kernels.
expect 0 "$TESSERA" render "$medley" --size 160x120 --spp 100 -o one.pfm --devices 0
expect 0 "$TESSERA" render "$medley" --size 160x120 --spp 100 -o two.pfm --report report.json
holds report.json '[.devices[].samples] | min > 0 and add == 160 * 120 * 100'
same one.pfm two.pfm

# Exact counts: one pixel, odd sizes, and more devices than tiles.
export POCL_DEVICES="basic basic basic"
while read -r width height spp; do
    expect 0 "$TESSERA" render "$medley" --size "${width}x$height" --spp "$spp" -o a.pfm --report report.json
    holds report.json ".samples == $width * $height * $spp and .samples == ([.devices[].samples] | add)"
done <<'END'
1 1 1
1 1 5000
33 1 7
1 67 3
31 17 11
END
unset POCL_DEVICES

# Small limits: work-groups of three, and a scene that has to be split over buffers.
expect 0 "$TESSERA" render --size 40x24 --spp 3 -o expected.pfm
OPENCL_LAYERS=$FAULT_LAYER FAULT_MAX_BUFFER=900000 expect 0 "$TESSERA" render --size 40x24 --spp 3 -o got.pfm
same expected.pfm got.pfm "a split scene"
expect 0 "$TESSERA" render "$medley" --size 40x24 --spp 3 -o expected.pfm
POCL_MAX_WORK_GROUP_SIZE=3 expect 0 "$TESSERA" render "$medley" --size 40x24 --spp 3 -o got.pfm --kernel wavefront
same expected.pfm got.pfm "tiny work-groups"
