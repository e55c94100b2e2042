#!/bin/bash
# Installs Intel Open Image Denoise 2 from conda-forge, in the folder where Tessera looks for it.
set -euo pipefail

folder=${TESSERA_DENOISER:-${XDG_DATA_HOME:-$HOME/.local/share}/tessera/denoiser}
if [[ ! -e $folder/lib/libOpenImageDenoise.so.2 ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "This needs micromamba, mamba or conda. Or unpack one of Intel's own releases of" >&2
        echo "Open Image Denoise 2, and set TESSERA_DENOISER to its folder." >&2
        exit 1
    fi
    "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge 'openimagedenoise=2'
fi
echo "The denoiser is in $folder" >&2
