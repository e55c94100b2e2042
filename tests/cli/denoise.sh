#!/bin/bash
# The real denoiser, judged against a converged image of another seed.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

shot=("$TESSERA" render "$medley" --size 96x72 --quiet)
attempt "${shot[@]}" --spp 4 --denoise -o clean.png -o noisy.film
! grep -q install_denoiser.sh err || lack "Open Image Denoise"
((status == 0)) || fail "--denoise failed"
expect 0 "${shot[@]}" --spp 4 -o raw.png
expect 0 "${shot[@]}" --spp 256 --seed 1 -o converged.png

distance() {
    convert "$1" converged.png -metric RMSE -compare -format '%[distortion]' info:
}
echo "RMS error: raw $(distance raw.png), denoised $(distance clean.png)"
awk "BEGIN {exit !($(distance clean.png) < 0.7 * $(distance raw.png))}" || fail "denoising does not help"

# The film keeps the raw samples and the guides.
expect 0 "$TESSERA" merge noisy.film -o merged.png
same merged.png raw.png
expect 0 "$TESSERA" merge noisy.film --denoise -o merged.png
same merged.png clean.png

if ! /sbin/ldconfig -p | grep libOpenImageDenoise.so.2 >/dev/null; then
    TESSERA_DENOISER=$work/nowhere expect 1 "${shot[@]}" --denoise -o never.png
    said "install_denoiser.sh installs; it is in tools"
fi
