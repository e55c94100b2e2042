#!/bin/bash
# Checks the pinned hashes on more implementations. It is too slow for CI.
# Usage: tools/check_other_cpus.sh FOLDER [CHECK...], after building in `build`.
#   intel    Intel's CPU runtime, from conda-forge. It needs micromamba.
#   pocl     PoCL 6 and 7, from there too, with both kernel structures.
#   aarch64  Tessera and PoCL for 64-bit ARM, under qemu-user.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
# shellcheck source=tools/packages.sh
. "$checkout/tools/packages.sh"
mkdir -p "$1"
folder=$(realpath "$1")
export TESSERA_TESTS=$checkout/tests TESSERA_ALL_FEATURES=1 TESSERA_CACHE_DIR=$folder/cache

# check_with PROGRAM LIBRARY [pins-only [OPTION...]]
check_with() (
    # shellcheck source=tests/support/shell.sh
    . "$TESSERA_TESTS/support/shell.sh"
    # shellcheck source=tests/support/pins.sh
    . "$TESSERA_TESTS/support/pins.sh"
    echo "$2" >vendors/pocl.icd
    [[ ${3:-} == pins-only ]] || "$1" devices --check --device-timeout 600
    patience=3600 check_pins "$1" -- --device-timeout 600 "${@:4}"
    echo "All pins hold."
)

# install_driver NAME PACKAGE
install_driver() {
    [[ -d $folder/$1 ]] ||
        micromamba create --quiet --yes --prefix "$folder/$1" --override-channels --channel conda-forge "$2"
}

check_intel() {
    install_driver intel intel-opencl-rt
    check_with "$checkout/build/tessera" "$(head -1 "$folder"/intel/etc/OpenCL/vendors/intel*.icd)"
}

check_pocl() {
    local version kernel
    for version in 6.0 7.1; do
        install_driver "pocl-$version" "pocl-cpu=$version"
        for kernel in loop wavefront; do
            PATH=$folder/pocl-$version/bin:$PATH check_with "$checkout/build/tessera" \
                "$folder/pocl-$version/lib/libpocl.so.2" pins-only --kernel $kernel
        done
    done
}

check_aarch64() {
    local root=$folder/aarch64-root built=$folder/aarch64 packages program
    install_packages mmdebstrap qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    packages=$(printf '%s\n' "${build_packages[@]}" libstdc++-12-dev pocl-opencl-icd | grep -E 'dev$|opencl' | grep -vE 'sdl|fontconfig|draco' | paste -sd,)
    [[ -d $root ]] || mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" \
        bookworm "$root" - <<<"deb ${DEBIAN_MIRROR:-http://deb.debian.org/debian} bookworm main"
    find "$root" -type l -lname '/*' -printf '%l\0%p\0' | while read -rd '' target && read -rd '' link; do
        [[ $target == "$root"/* ]] || ln -sfn "$root$target" "$link"
    done
    PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig \
        cmake -S "$checkout" -B "$built" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSROOT="$root" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
        -DTESSERA_{VIEWER,MPI,DRACO,MESHOPT,OCIO}=OFF >/dev/null
    cmake --build "$built" --parallel "$(nproc)" --target tessera >/dev/null
    for program in tessera tessera-device; do
        printf '#!/bin/bash\nexec qemu-aarch64 -cpu cortex-a72 -L %q -E LD_LIBRARY_PATH=%q %q "$@"\n' \
            "$root" "$root/usr/lib/aarch64-linux-gnu" "$built/$program" >"$built/run-$program"
        chmod +x "$built/run-$program"
    done
    # PoCL links each kernel, with whatever it finds under this name.
    mkdir -p "$built/linker"
    printf '#!/bin/bash\nexec aarch64-linux-gnu-ld "$@" -L /usr/aarch64-linux-gnu/lib -L %q\n' \
        "$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")" >"$built/linker/ld"
    chmod +x "$built/linker/ld"
    TESSERA_DEVICE_PROGRAM=$built/run-tessera-device POCL_CACHE_DIR=$folder/pocl POCL_WORK_GROUP_SPECIALIZATION=0 \
        COMPILER_PATH=$built/linker \
        check_with "$built/run-tessera" libpocl.so.2 pins-only # General kernels take too long under qemu.
}

checks=("${@:2}")
((${#checks[@]})) || checks=(intel pocl aarch64)
for check in "${checks[@]}"; do
    "check_$check"
done
