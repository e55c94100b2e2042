#!/bin/bash
# What changes without a restart. The window must come to show what `render` gives.
# shellcheck source=tests/support/window.sh
. "$TESSERA_TESTS/support/window.sh"

cp "$TESSERA_TESTS/data/everything.gltf" scene.gltf
options=(--size 240x160 --spp 2 --bounces 3 --env "$TESSERA_TESTS/data/sky.hdr")
start_display 96
open_viewer scene.gltf "${options[@]}" -o closing.png
eventually titled 'done'
xdotool key o o m m j i
shows_printed '--fov .*--variant antique .*--env-rotation 30 .*--tonemap agx'

# Each layer is another picture, and the albedo is that of `render`.
xdotool key g g
eventually titled 'done'
eval "\"\$TESSERA\" ${command#tessera } --quiet --aov albedo -o layers.exr"
oiiotool layers.exr --ch albedo.R,albedo.G,albedo.B --colorconvert linear sRGB -d uint8 -o albedo.png
shows_albedo() {
    grab window.png && compare -metric AE -fuzz 1% window.png albedo.png null: 2>/dev/null
}
eventually shows_albedo
xdotool key shift+g shift+g x
shows_printed '--eye [1-9][.0-9]*,([-.0-9]+,[-.0-9]+) --target [-.0-9]+,\1 '

# The file is read again when it changes, and a broken one leaves the scene as it was.
jq '.materials[].emissiveFactor = [0.2, 0, 0]' scene.gltf >changed.gltf
echo '{' >scene.gltf
eventually warned 'scene.gltf: line'
cp changed.gltf scene.gltf
shows_printed scene.gltf
close_viewer 0
alike closing.png picture.png || fail "-o does not hold the window's picture"

# The scrubber covers the bottom of the picture.
open_viewer scene.gltf "${options[@]}" -o closing.png
eventually titled 'done'
xdotool key k
eventually has_color '#2f6690'
xdotool key k mousemove --window "$window" 120 142 click 1 key Right
render_printed
[[ $command == *'--frames 25' ]] || fail "it is not one frame after the middle: $command"
eventually titled 'done'
close_viewer 0
alike closing.png picture.png || fail "the frame is not that of render"

# A dark scene is brightened, unless an exposure is given.
dark=("$TESSERA_TESTS/data/wedge.stl" --size 240x160 --spp 2 --env '0.01,0.01,0.01')
open_viewer "${dark[@]}"
eventually titled 'done'
shows_printed '--exposure auto'
close_viewer 0
open_viewer "${dark[@]}" --exposure 0 -o unwritable.png
eventually titled 'done'
shows_printed '--exposure 0'
mkdir unwritable.png
close_viewer 1
