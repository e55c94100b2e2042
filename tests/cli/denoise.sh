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

# The raw picture is kept. The sky and a chosen background have no noise, and stay as they are.
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"
put_wall
wall=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 4 --env "$TESSERA_TESTS/data/sky.hdr")
expect 0 "${wall[@]}" -o raw.exr
expect 0 "${wall[@]}" --denoise -o clean.exr
oiiotool clean.exr --ch R=noisy.R,G=noisy.G,B=noisy.B raw.exr --ch R,G,B --fail 0 --diff >err || fail "the raw picture is lost"
oiiotool clean.exr --ch R,G,B --cut "$off" raw.exr --ch R,G,B --cut "$off" --fail 0 --diff >err || fail "the sky has changed"
expect 0 "${wall[@]}" --denoise --background 51,102,204 -o a.png
near "the background" "$(statistic Min a.png --cut "$off") $(statistic Max a.png --cut "$off")" "0.2 0.4 0.8 0.2 0.4 0.8" 0.0001

if ! /sbin/ldconfig -p | grep libOpenImageDenoise.so.2 >/dev/null; then
    TESSERA_DENOISER=$work/nowhere expect 1 "${shot[@]}" --denoise -o never.png
    said "install_denoiser.sh installs; it is in tools"
fi
