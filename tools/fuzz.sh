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
fuzz_format() {
    local corpus=$PWD/build-fuzz/corpus/$1 log=$PWD/build-fuzz/$1.log
    mkdir -p "$corpus"
    { find tests/data ../shared/ -type f -size -60k 2>/dev/null || true; } |
        { grep -E "\.(${patterns[$1]:-$1})$" || true; } | xargs -r -d '\n' cp -n -t "$corpus"
    (cd tests/data && FUZZ_FORMAT=$1 without_randomisation ../../build-fuzz/fuzz "$corpus" -timeout=20 \
        -max_len=16000 -artifact_prefix="$corpus-" "${options[@]}" 2>"$log") || {
        tail -40 "$log"
        return 1
    }
    echo "$1: $(tail -1 "$log")"
}

cores=$(nproc) shares=() status=0
for ((core = 0; core < cores; core++)); do
    for ((i = core; i < ${#formats[@]}; i += cores)); do fuzz_format "${formats[i]}"; done &
    shares+=($!)
done
for share in "${shares[@]}"; do wait "$share" || status=1; done
exit $status
