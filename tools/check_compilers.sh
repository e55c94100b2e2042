#!/bin/bash
# Builds the GPU kernels with AMD's and Intel's own compilers, and prints their registers and spills.
# It needs no card. It fails if one does not build, or if tracing takes too many registers.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

# gfx906 has 256 for each SIMD lane, so this lets three waves hide each other's latency.
most_tracing_registers=84

install_packages "${vendor_packages[@]}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
options=(-cl-std=CL1.2 -w -DFEATURES=FEATURE_COMMON)

# build_for_amd TARGET KERNELS
build_for_amd() {
    clang-15 -x cl -target amdgcn-amd-amdhsa -mcpu="$1" -O3 "${options[@]}" -Icl \
        -cl-fp32-correctly-rounded-divide-sqrt --rocm-device-lib-path="$(echo /usr/lib/*/amdgcn/bitcode)" \
        -S "cl/kernels/$2.cl" -o "$work/$1.s"
}

for target in ${AMD_TARGETS-gfx906 gfx1030}; do
    build_for_amd "$target" wavefront
    awk -v target="$target" -v most=$most_tracing_registers '
        /^    \.name:/ { name = $2 }
        /\.vgpr_count:/ { registers = $2 }
        /\.vgpr_spill_count:/ {
            printf "%-8s %-14s %3d vector registers, %d spilled\n", target, name, registers, $2
            tracing += name ~ /^trace_/
            if (target == "gfx906" && name ~ /^trace_/ && registers > most) failed = 1
        }
        END { exit failed || tracing != 2 }' "$work/$target.s" ||
        { echo "Tracing must take at most $most_tracing_registers vector registers on gfx906." >&2 && exit 1; }
done

build_for_amd gfx906 wavefront_photons

for target in ${INTEL_TARGETS-acm-g10}; do
    IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$work/$target/ ocloc compile -q -file cl/kernels/wavefront.cl -device "$target" \
        -options "${options[*]} -DINEXACT_DIVIDE_AND_SQRT -I$PWD/cl" -out_dir "$work/$target"
    awk -v target="$target" '
        FNR == 1 { name = $2; spilled = 0; width = FILENAME; sub(/.*simd/, "", width) }
        /^\/\/\.spill size/ { spilled = $3 }
        /^\/\/ \.inputs/ { printf "%-8s %-14s %3d wide, %d bytes spilled\n", target, name, width, spilled; kernels++ }
        END { exit !kernels }' "$work/$target"/*_simd*.asm
done
