# shellcheck shell=bash
# The Debian packages that the other scripts need, and installing those that are missing.
# shellcheck disable=SC2034

build_packages=(gcc g++ libc6-dev make cmake pkg-config ocl-icd-opencl-dev opencl-c-headers
    libjansson-dev libpopt-dev libspng-dev libstb-dev libturbojpeg0-dev libxxhash-dev zlib1g-dev
    libopenexr-dev libwebp-dev libsdl2-dev libsdl2-ttf-dev libfontconfig-dev fonts-dejavu-core
    libdeflate-dev libdraco-dev libmeshoptimizer-dev libopencolorio-dev)
bpy_packages=(libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1)
test_packages=(pocl-opencl-icd mesa-opencl-icd oclgrind libcmocka-dev imagemagick jq libxml2-utils
    libopenmpi-dev openmpi-bin openimageio-tools gltfpack groff-base xvfb xdotool libx11-dev procps
    ffmpeg python3-venv git "${bpy_packages[@]}")
fuzz_packages=(clang libclang-rt-dev)
vendor_packages=(clang-15 rocm-device-libs intel-opencl-icd)
lint_packages=(git clang-format clang-tidy shellcheck python3-venv)

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not a Debian system. Make sure that it has the equivalents of: $*" >&2
        return
    fi
    local missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == *installed* &&
            $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != not-installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "That takes root or sudo." >&2
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_python_packages FOLDER PACKAGE...: into a virtual environment, unless it has just those.
install_python_packages() {
    [[ $(cat "$1/packages" 2>/dev/null) != "${*:2}" ]] || return 0
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
    echo "${*:2}" >"$1/packages"
}

# Runs a command. Sanitizers' runtimes cannot cope with the address randomisation of recent kernels.
without_randomisation() {
    if setarch --addr-no-randomize true 2>/dev/null; then setarch --addr-no-randomize "$@"; else "$@"; fi
}
