# shellcheck shell=bash
# Reading the channels of EXR files, with OpenImageIO.
command -v oiiotool >/dev/null || lack oiiotool

# statistic Avg|Min|Max OIIOTOOL_ARGUMENT...: one number for each channel.
statistic() {
    oiiotool "${@:2}" --printstats | sed -nE "s/ *Stats $1: ([^(]*).*/\1/p"
}

# reads FILE CHANNEL,... AREA "VALUE..." TOLERANCE: the means over an area.
reads() {
    local got
    got=$(statistic Avg "$1" --ch "$2" --cut "$3")
    [[ $got =~ ^-?[0-9] ]] || fail "$2 of $1 at $3 is $got"
    near "$2 of $1 at $3" "$got" "$4" "$5"
}

# attributes_say FILE PATTERN...
attributes_say() {
    local pattern
    oiiotool --info -v "$1" >err
    for pattern in "${@:2}"; do said "$pattern"; done
}

# sums_to_picture FILE LAYER...
sums_to_picture() {
    local layer terms=("$1" --ch "R,G,B")
    for layer in "${@:2}"; do
        terms+=("$1" --ch "$layer.R,$layer.G,$layer.B" --sub)
        between "the mean of $layer" "$(statistic Avg "$1" --ch "$layer.G")" 0.000001 1000
    done
    near "the picture less ${*:2}" \
        "$(statistic Max "${terms[@]}" --abs "$1" --ch R,G,B --addc 1 --div)" "0 0 0" 0.00001
}

light_layers() {
    oiiotool --info -v "$1" | grep -oP 'light_\w+(?=\.R)'
}

# A wall at z = 0 that ends at x = 3/32. From `wall_view`, a pixel is 3/8 wide on it, so it fills
# the left half of the picture and a quarter of the next column.
put_wall() {
    printf 'newmtl paint\nKd 0.2 0.4 0.6\nKs 0 0 0\n' >wall.mtl
    printf 'mtllib wall.mtl\no bunny\nusemtl paint\nv -9 -9 0\nv 0.09375 -9 0\nv 0.09375 9 0\nv -9 9 0\nf 1 2 3 4\n' >wall.obj
}
# shellcheck disable=SC2034
wall_view=(--size 16x16 --eye "0,0,3" --target "0,0,0" --fov 90) on=4x16+0+0 off=4x16+12+0
