#!/bin/bash
# Backgrounds, shadow catchers, presets, several models and videos.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"

put_wall
# A black box of 1 x 1/2 x 1, which gives the floor no light.
printf 'newmtl soot\nKd 0 0 0\nKs 0 0 0\n' >box.mtl
{
    printf 'mtllib box.mtl\nusemtl soot\n'
    printf 'v %s\n' {-0.5,0.5}\ {0,0.5}\ {-0.5,0.5}
    printf 'f %s\n' '1 2 4 3' '5 7 8 6' '1 5 6 2' '3 4 8 7' '1 3 7 5' '2 6 8 4'
} >box.obj

# colors_in PICTURE AREA
colors_in() {
    convert "$1" -crop "$2" -depth 8 -unique-colors txt: | grep -o '#[0-9A-F]\{6,\}' | xargs
}

wall=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 16 --env "1,1,1")
expect 0 "${wall[@]}" -o plain.png
expect 0 "${wall[@]}" --background 12,200,77 --tonemap agx --exposure 2 -o a.png -o a.bmp
[[ $(colors_in a.png "$off") == '#0CC84D' && $(colors_in a.bmp "$off") == '#0CC84D' ]] || fail "the background is another"
convert -size 16x16 -seed 1 xc: +noise Random -depth 8 PNG24:plate.png
expect 0 "${wall[@]}" --background plate.png -o a.png
compare -metric AE "a.png[$off]" "plate.png[$off]" null: 2>err || fail "the plate has changed"
compare -metric AE -fuzz 0.5% "a.png[$on]" "plain.png[$on]" null: 2>err || fail "the background lights the scene"
both=(--transparent --background '12,200,77')
expect 0 "${wall[@]}" "${both[@]}" -o a.film -o a.png -o a.bmp
expect 0 "$TESSERA" merge a.film "${both[@]}" -o merged.png -o merged.bmp
same a.png merged.png
same a.bmp merged.bmp
[[ $(colors_in merged.png "$off") == '#00000000' && $(colors_in merged.bmp "$off") == '#0CC84D' ]] || fail "merging lost one of the two"
expect 1 "${wall[@]}" --background absent.png -o a.png
said 'absent.png'
expect 0 "${wall[@]}" --transparent -o a.jpg
said 'a.jpg.*alpha'

# From above, a pixel is 1/4 wide. A sun at 45 degrees casts a shadow 1/2 long, and gives
# pi cos 45 lux beside the sky's pi/4.
above=("$TESSERA" render box.obj --size 16x16 --eye "0,3,0" --target "0,0,0" --up "0,0,-1" --ortho 4 --spp 256)
expect 0 "${above[@]}" --shadow-catcher --transparent --env none --light sun,direction=1,-1,0 -o a.exr
reads a.exr R,A 2x4+10+6 "0 1" 0.002
reads a.exr R,A 4x16+12+0 "0 0" 0.002
reads a.exr R,A 6x16+0+0 "0 0" 0

# The ground has an albedo of 0.4, so without the box it would be 0.4 (0.25 + cos 45).
above+=(--env "0.25,0.25,0.25" --light "sun,direction=1,-1,0")
expect 0 "${above[@]}" --shadow-catcher --transparent -o shadow.exr
expect 0 "${above[@]}" --ground -o floor.exr
error=(shadow.exr --ch A --mulc -0.38284 --addc 0.38284 floor.exr --ch G --sub --abs)
near "the composite's mean error" "$(statistic Avg "${error[@]}")" 0 0.002
near "its largest" "$(statistic Max "${error[@]}")" 0 0.012
# Without --transparent, the shadow falls on the environment.
expect 0 "${above[@]}" --shadow-catcher -o a.exr
near "the shadowed sky" "$(statistic Max shadow.exr --ch A --mulc -0.25 --addc 0.25 a.exr --ch G --sub --abs)" 0 0.001

# Where Tessera frames the picture, the shadow ends before its edges.
expect 0 "$TESSERA" render box.obj --size 48x36 --spp 16 --shadow-catcher --background white -o a.png
for edge in 48x1+0+0 48x1+0+35 1x36+0+0 1x36+47+0; do
    [[ $(colors_in a.png $edge) == '#FFFFFF' ]] || fail "the edge $edge is not white"
done

# A slab of glass lets (1 - R) / (1 + R) through, where R is 0.04.
slab=("$TESSERA" render box.obj --size 4x4 --eye "0,3,0" --target "0,0,0" --up "0,0,-1" --ortho 0.5 --spp 1024 --env "1,1,1" -o a.exr)
expect 0 "${slab[@]}" --material glass --transparent
reads a.exr A,G 4x4+0+0 "0.0769 0.0769" 0.004
expect 0 "${slab[@]}" --material soot=matte,color=0.1,0.2,0.3
reads a.exr R,G,B 4x4+0+0 "0.1 0.2 0.3" 0.003
expect 0 "${slab[@]}" --material gold,roughness=0
reads a.exr R,G,B 4x4+0+0 "1 0.77 0.33" 0.04
expect 2 "${slab[@]}" --material unobtainium
said 'gold.*glass'
expect 2 "${slab[@]}" --material lid=gold
said 'lid=gold.*soot'

# Smoothed, the top's normals lean outward; its edges are of 90 degrees.
expect 0 "${slab[@]}" --aov normal --smooth 89
reads a.exr normal.X 1x4+3+0 0 0
expect 0 "${slab[@]}" --aov normal --smooth 91
between "the smoothed normal" "$(statistic Avg a.exr --ch normal.X --cut 1x4+3+0)" 0.2 0.5

top=("$TESSERA" render box.obj --size 16x16 --eye "0,3,0" --target "0,0,0" --up "0,0,-1" --ortho 4 --spp 1 --aov all)
expect 0 "${top[@]}" --add box.obj,position=1.5,1,-1.5,scale=0.5 -o a.exr
reads a.exr object.id,Z 4x4+6+6 "1 2.5" 0.0001
reads a.exr object.id,Z 2x2+13+1 "2 1.75" 0.0001
reads a.exr object.id 16x16+0+0 0.09375 0.0001

# The light comes from +x. After half a turn, the lit side is on the left only if it has stayed put.
side=("$TESSERA" render box.obj --material "matte,color=1,1,1" --size 2x1 --eye "0,0.25,3" --target "0,0.25,0" --ortho 0.25
    --env none --light "sun,direction=-1,0,0" --spp 4 --frames 5 --turn-frames 8 -o 'a#.exr')
expect 0 "${side[@]}" --turn model
reads a5.exr G 1x1+0+0 0 0.001
reads a5.exr G 1x1+1+0 0.7071 0.001
expect 0 "${side[@]}" --turn camera
[[ $(statistic Avg a5.exr --ch G --cut 1x1+1+0) == 0.0000* ]] || fail "the light has turned with the camera"

PATH=/nowhere "$TESSERA" render box.obj --frames 0:2 -o a.mp4 2>err && fail "there is a video without ffmpeg"
said 'ffmpeg'
command -v ffprobe >/dev/null || lack ffmpeg
expect 0 "$TESSERA" render wall.obj "${wall_view[@]}" --size 64x48 --spp 4 --background 12,200,77 --frames 0:6 --fps 12 -o a.mp4 -o a.webm -o 'a#.png'
for video in a.mp4 a.webm; do
    ffprobe -v error -count_frames -show_streams -of json $video >streams.json
    holds streams.json '.streams[0] | .nb_read_frames == "6" and .r_frame_rate == "12/1" and .width == 64'
    ffmpeg -v error -y -i $video -start_number 0 'b%d.png'
    for frame in 0 3 5; do
        near "frame $frame of $video" "$(statistic Avg a$frame.png b$frame.png --absdiff --mulc 1)" "0 0 0" 0.02
    done
done
