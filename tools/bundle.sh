#!/bin/bash
# Copies programs and libraries into a folder, with the libraries that they need and that not every
# Linux system has, and with the licences of those.
# Usage: bundle.sh FOLDER FILE...
set -euo pipefail

folder=$1
shift
# Drivers need the system's own C++ runtime and zlib, which may be newer.
from_system='^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so'

rm -rf "$folder"
mkdir -p "$folder/licenses"
cp "$@" "$folder"
ldd "$@" | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
    [[ ! $name =~ $from_system ]] || continue
    cp "$path" "$folder/$name"
    if package=$(dpkg-query --search "*/$name" 2>/dev/null); then
        cp "/usr/share/doc/${package%%:*}/copyright" "$folder/licenses/${package%%:*}" || true
    fi
done
