#!/bin/bash
# Real mouse and key events. After each, the window must come to show what `render` gives.
# shellcheck source=tests/support/window.sh
. "$TESSERA_TESTS/support/window.sh"

start_display 96
open_viewer "$medley" --size 240x160 --spp 4 --bounces 5 --seed 3
eventually titled '4 of 4 spp, done'
expect 0 "$TESSERA" render "$medley" --size 240x160 --spp 4 --bounces 5 --seed 3 -o direct.png
eventually shows direct.png
shows_printed '--bounces 5 --seed 3'

# drag BUTTON DX DY
drag() {
    xdotool mousemove --window "$window" 100 80 mousedown "$1" mousemove --window "$window" $((100 + $2)) $((80 + $3)) mouseup "$1"
}
drag 1 -80 0 # A quarter turn from +z to +x.
shows_printed '--eye [34][.0-9]*,2,'
drag 3 20 10
shows_printed --target
xdotool click 4
shows_printed --eye
xdotool keydown s sleep 0.1 keyup s
shows_printed --eye
xdotool key f
shows_printed --eye
xdotool key c
shows_printed '--camera 1'
# The plan camera is 2.5 above the floor.
xdotool mousemove --window "$window" 170 140 click 1 key period period period period period period period period
shows_printed '--target 0,0,.* --ortho 6 --aperture'
xdotool key c plus plus bracketright v
shows_printed '--size 120x160 --spp 8 --camera 0 --stereo sbs --exposure 1 '
xdotool key v v BackSpace windowsize "$window" 301 203 sleep 0.3
shows_printed '--size 301x203 .*--stereo anaglyph --exposure auto'

xdotool key p
eventually test -s tessera-001.png
alike tessera-001.png picture.png || fail "the saved picture is not the window's"
for overlay in h Tab l t; do
    eventually shows picture.png
    xdotool key $overlay
    eventually differs_from picture.png
    xdotool key $overlay
done

mkdir "it's here" && cp "$medley" "it's here/café.gltf"
head -c 900 "$medley" >cut.gltf
expect 0 "$TESSERA" render --size 32x16 --spp 1 -o sky.hdr
"$DROP_FILE" "$window" "file://$work/cut.gltf"
eventually has_color '#ffb347'
eventually warned 'cut.gltf: line'
titled 'medley.gltf.*done' || fail "a bad file replaced the scene"
"$DROP_FILE" "$window" "file://$work/it's%20here/caf%C3%A9.gltf"
eventually titled 'café.gltf'
"$DROP_FILE" "$window" "file://$work/sky.hdr"
eventually differs_from picture.png
has_sky() {
    render_printed && [[ $command == *sky.hdr* ]]
}
eventually has_sky
eventually shows picture.png

# Quitting straight after asking for a picture does not lose it.
xdotool key r p
close_viewer 0
[[ -s tessera-002.png ]] || fail "the second picture was not saved"

# Text is twice as large on a display that is twice as fine.
for dots in 96 192; do
    start_display $dots
    open_viewer "$medley" --size 1690x1210 --spp 1 --bounces 0
    xdotool key h
    eventually has_color '#ffb347'
    inked[dots]=$(convert window.png -fill black +opaque '#ffb347' -trim -format %w info:)
    xdotool key Escape # It closes the list, and not the window.
    eventually lacks_color '#ffb347'
    close_viewer 0
done
((10 * inked[192] > 19 * inked[96] && 10 * inked[192] < 21 * inked[96])) || fail "text is ${inked[*]} pixels wide"
