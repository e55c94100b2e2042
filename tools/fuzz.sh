#!/bin/bash
# Fuzzes the parsers. Usage: fuzz.sh [FORMAT...] [LIBFUZZER_OPTION...], such as: obj -max_total_time=600
# What it learns, and any input that fails, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

install_packages "${build_packages[@]}" "${fuzz_packages[@]}"
CC=clang CXX=clang++ cmake -S . -B build-fuzz -DTESSERA_FUZZER=ON -DTESSERA_VIEWER=OFF \
    -DTESSERA_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_C_FLAGS_RELEASE=-O1 >/dev/null
cmake --build build-fuzz --target fuzz --parallel "$(nproc)" >/dev/null

formats=() options=()
for argument in "$@"; do
    if [[ $argument == -* ]]; then options+=("$argument"); else formats+=("$argument"); fi
done
((${#formats[@]})) || formats=(gltf pbrt obj mtl ply stl nvdb ies env film json litmus)
declare -A patterns=([gltf]='gltf|glb' [env]='hdr|pfm')
for format in "${formats[@]}"; do
    corpus=$PWD/build-fuzz/corpus/$format
    mkdir -p "$corpus"
    { find tests/data ../shared/ -type f -size -60k 2>/dev/null || true; } |
        { grep -E "\.(${patterns[$format]:-$format})$" || true; } | xargs -r -d '\n' cp -n -t "$corpus"
    log=$PWD/build-fuzz/$format.log
    (cd tests/data && FUZZ_FORMAT=$format without_randomisation ../../build-fuzz/fuzz "$corpus" -timeout=20 \
        -max_len=16000 -artifact_prefix="$corpus-" "${options[@]}" 2>"$log") || {
        tail -40 "$log"
        exit 1
    }
    echo "$format: $(tail -1 "$log")"
done
