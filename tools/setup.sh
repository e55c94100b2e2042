#!/bin/bash
# Installs what is missing, builds build/tessera, and renders the built-in scene to tessera.png.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

install_packages "${build_packages[@]}"
cmake -S . -B build
cmake --build build --target tessera --parallel "$(nproc)"
if ! build/tessera devices 2>/dev/null | grep 'used by default' >/dev/null; then
    echo "There is no OpenCL device, so PoCL will render on the CPU." >&2
    install_packages pocl-opencl-icd
fi
build/tessera render -o tessera.png --size 960x540 --time 10
echo "The picture is $PWD/tessera.png" >&2
echo "Checking the devices, and building kernels so that no scene has to wait for them." >&2
build/tessera devices --check
