#!/bin/bash
# The viewer with devices that are switched, slow, hung or failing, and with no display.
# shellcheck source=tests/support/window.sh
. "$TESSERA_TESTS/support/window.sh"

DISPLAY='' XDG_RUNTIME_DIR=$work expect 1 "$TESSERA" view
said 'no display.*tessera render'
export POCL_DEVICES="basic basic"
picture=("$medley" --size 240x160 --spp 16)
for device in 0 1; do
    expect 0 "$TESSERA" render "${picture[@]}" -o clean.png --devices $device
done
SDL_VIDEODRIVER=dummy expect 0 "$TESSERA" view "${picture[@]}" --benchmark 1 --json
holds out '.frames > 0 and .width == 240 and .median_delay_seconds > 0 and .longest_delay_seconds >= .delay_95_seconds'

start_display 96
expect 1 "$TESSERA" view missing.glb
said 'missing.glb'
expect 2 "$TESSERA" view "$medley" --camera nobody
expect 2 "$TESSERA" view "$medley" --devices 7

# On black, a tile's tint is half of its device's colour.
first='#2b5a74' second='#734f00'
tinted_by() {
    titled 'done' && has_color "$1" && ! has_color "$2"
}
open_viewer "${picture[@]}" --exposure -60
xdotool key t
eventually titled 'done'
xdotool key 0 r
eventually tinted_by $second $first
xdotool key 1 r # The last one stays on.
eventually tinted_by $second $first
xdotool key 0 1 r
eventually tinted_by $first $second
xdotool key 1 b l
eventually has_color '#d55e00' # A barrier in the timeline.
close_viewer 0

open_viewer "${picture[@]}" --exposure -60 --stereo sbs --devices 0,1 --eye-devices 1,0
xdotool key t
eyes_have_their_own() {
    grab window.png && [[ $(convert window.png -crop 240x160 -depth 8 -format '%k#%[hex:p{0,0}] ' info:) == "1${second^^} 1${first^^} " ]]
}
eventually eyes_have_their_own
close_viewer 0

# A paused picture stays as it is, and ends the same.
open_viewer "$medley" --size 240x160 --spp 256
eventually titled ' [1-9][0-9]? of 256 spp$'
xdotool key space
eventually titled paused
stands_still() {
    grab paused.png && sleep 0.5 && shows paused.png
}
eventually stands_still
titled paused || fail "it went on while paused"
xdotool key space
shows_printed '--spp 256'
close_viewer 0

export OPENCL_LAYERS=$FAULT_LAYER FAULT_LOG=$work/log FAULT_CALL=clEnqueueNDRangeKernel FAULT_NTH=6
FAULT=fail FAULT_LASTING=1 FAULT_DEVICE=0 open_viewer "${picture[@]}"
eventually has_color '#ffb347'
eventually warned 'device 0 .* failed and is dropped'
eventually shows clean.png
close_viewer 0

# A hung device holds back neither the picture nor the end of the program.
for call in clEnqueueNDRangeKernel:6 clFinish:1; do
    rm -f log picture.png
    FAULT=hang FAULT_CALL=${call%:*} FAULT_NTH=${call#*:} FAULT_DEVICE=0 open_viewer "${picture[@]}" --device-timeout 1000
    eventually test -s log
    xdotool key f
    shows_printed --eye
    close_viewer 0
done

rm -f log
FAULT=hang FAULT_CALL=clCreateContext FAULT_NTH=1 open_viewer "${picture[@]}" --devices 0
eventually titled 'starting on basic'
close_viewer 0
rm -f log
FAULT=crash open_viewer "${picture[@]}" --devices 0
eventually warned 'is started again'
eventually shows clean.png
close_viewer 0
FAULT=fail FAULT_LASTING=1 open_viewer "${picture[@]}" --devices 0
eventually titled 'no device is left'
close_viewer 1
