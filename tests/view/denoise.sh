#!/bin/bash
# Left alone, the viewer comes to show the denoised picture that `render` gives.
# shellcheck source=tests/support/window.sh
. "$TESSERA_TESTS/support/window.sh"

picture=("$medley" --size 160x120 --spp 8 --denoise)
attempt "$TESSERA" render "${picture[@]}" -o picture.png
! grep -q install_denoiser.sh err || lack "Open Image Denoise"
start_display 96
open_viewer "${picture[@]}"
eventually shows picture.png
xdotool key n
shows_printed '--spp 8$'
xdotool key n
shows_printed --denoise
close_viewer 0
