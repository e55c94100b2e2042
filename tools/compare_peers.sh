#!/bin/bash
# Installs Mitsuba 3, Cycles and LuxCore, runs them beside Tessera, and prints the table.
# Usage: tools/compare_peers.sh FOLDER_OF_SCENES FOLDER_FOR_RESULTS [--gpu]; --help lists more.
# $TESSERA names the program, and $PEERS_VENV the folder for the peers' Python packages.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
# shellcheck source=tools/packages.sh
. "$root/tools/packages.sh"

install_packages python3-venv libllvm19 "${bpy_packages[@]}"
# Mitsuba's kernels crash LLVM 14 and 15, which it would find first.
export DRJIT_LIBLLVM_PATH=${DRJIT_LIBLLVM_PATH:-/usr/lib/$(uname -m)-linux-gnu/libLLVM-19.so}
peers=${PEERS_VENV:-$root/build/python-peers}
[[ -x $peers/bin/pip ]] || /usr/bin/python3 -m venv "$peers"
for package in numpy pillow mitsuba==3.9.1 pyluxcore==2.11.2 bpy==5.0.1; do
    "$peers/bin/pip" install --quiet $package || echo "$package cannot be installed here." >&2
done
TESSERA=${TESSERA:-$root/build/tessera} exec "$peers/bin/python" "$root/tools/peers/compare.py" "$@"
