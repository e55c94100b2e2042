#!/bin/bash
# Checks, away from the checkout, what is too slow for CI. It works on the last commit, and needs
# root, for debootstrap and chroot. Usage: tools/check_packages.sh FOLDER [CHECK...]
#   deb     The package, in a clean Debian 12 root, renders the built-in scene.
#   readme  Both README commands work there, for root and for a user with sudo.
#   fetch   The examples build with FetchContent.
#   pip     A wheel renders in a clean root that has only Python and PoCL; a git URL installs.
#   builds  It builds with gcc and clang, with each optional dependency left out in turn.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
# shellcheck source=tools/packages.sh
. "$checkout/tools/packages.sh"
install_packages "${build_packages[@]}" debootstrap dpkg-dev file git clang libopenmpi-dev python3-venv
mkdir -p "$1"
cd "$1"

clone() {
    rm -rf "$1"
    git clone --quiet "$checkout" "$1"
}

# clean_root NAME
clean_root() {
    [[ -d debian ]] || debootstrap --variant=minbase bookworm debian >debootstrap.log
    rm -rf "$1"
    cp -a debian "$1"
    cp /etc/hosts /etc/resolv.conf "$1/etc/"
}

# within ROOT COMMAND: the mounts are private, and go when the command ends.
within() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount --bind "$0" "$0" && mount --rbind /proc "$0/proc" && mount --rbind /sys "$0/sys" &&
        mount --rbind /dev "$0/dev" && exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin bash -ec "$1"' "$1" "$2"
}

check_deb() {
    clone source
    cmake -S source -B packaged >/dev/null
    cmake --build packaged --parallel "$(nproc)" --target package >/dev/null
    clean_root with-package
    cp packaged/tessera_*.deb with-package/
    within with-package 'apt-get update -qq
        apt-get install -y -qq --no-install-recommends /tessera_*.deb >/dev/null 2>&1
        tessera render -o /picture.png --size 480x270 --spp 8'
}

check_readme() {
    clean_root as-root
    clone as-root/tessera
    within as-root '/tessera/tools/setup.sh; test -s /tessera/tessera.png; /tessera/tools/test.sh'
    clean_root as-user
    clone as-user/tessera
    within as-user 'apt-get update -qq; apt-get install -y -qq sudo >/dev/null 2>&1
        useradd --create-home user; chown -R user /tessera
        echo "user ALL=NOPASSWD: ALL" >/etc/sudoers.d/user
        su - user -c "cd /tessera && tools/setup.sh && tools/test.sh"'
}

check_fetch() {
    clone fetching
    cmake -S fetching/docs/examples -B fetching/built -DTESSERA_GIT_URL="file://$checkout" >/dev/null
    cmake --build fetching/built --parallel "$(nproc)" >/dev/null
    (cd fetching && built/pyramid && test -s pyramid-1.png)
}

check_pip() {
    /usr/bin/python3 -m venv --clear installer
    installer/bin/pip wheel --quiet --wheel-dir wheels "git+file://$checkout"
    clean_root with-wheel
    mv wheels with-wheel/
    within with-wheel 'apt-get update -qq
        apt-get install -y -qq --no-install-recommends python3-venv pocl-opencl-icd >/dev/null 2>&1
        python3 -m venv /fresh; /fresh/bin/pip install --quiet --no-index /wheels/*
        /fresh/bin/python -c "import tessera; tessera.render(size=(64, 36), spp=1, output=\"/a.exr\")"
        test -s /a.exr'
}

check_builds() {
    local compilers without
    clone source
    for compilers in gcc:g++ clang:clang++; do
        for without in '' MPI VIEWER DRACO MESHOPT 'MPI VIEWER DRACO MESHOPT'; do
            local folder=with-${compilers%:*} options=() option
            for option in MPI VIEWER DRACO MESHOPT; do
                options+=("-DTESSERA_$option=$([[ $without == *$option* ]] && echo OFF || echo ON)")
            done
            CC=${compilers%:*} CXX=${compilers#*:} cmake -S source -B "$folder" "${options[@]}" \
                -DCMAKE_BUILD_TYPE=None -DTESSERA_WARNINGS_AS_ERRORS=ON >/dev/null
            cmake --build "$folder" --parallel "$(nproc)" >/dev/null
            "$folder/tessera" info source/tests/data/medley.gltf >/dev/null
            echo "${compilers%:*} without ${without:-nothing}: built"
        done
    done
}

checks=("${@:2}")
((${#checks[@]})) || checks=(deb readme fetch pip builds)
for check in "${checks[@]}"; do
    "check_$check"
    echo "$check: passed"
done
