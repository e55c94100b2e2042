#!/bin/bash
# Installs what is missing, builds the tests and runs them. Arguments go to ctest; without any, it
# leaves out those that take minutes.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

install_packages "${build_packages[@]}" "${test_packages[@]}"
cmake -S . -B build -DTESSERA_TESTS=ON
cmake --build build --parallel "$(nproc)"
(($#)) || set -- --label-exclude 'slow|manual'
ctest --test-dir build --output-on-failure --parallel "$(nproc)" "$@"
