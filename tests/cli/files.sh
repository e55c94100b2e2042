#!/bin/bash
# Files as people and other programs really save them give the same image as clean ones.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

command -v oiiotool >/dev/null || lack oiiotool
data=$TESSERA_TESTS/data
cp "$data"/{house.obj,house.mtl,tiles.png,wedge.ply,wedge.stl} .

# shoot OUTPUT ARGUMENTS...
shoot() {
    expect 0 "$TESSERA" render --size 24x16 --spp 2 --quiet -o "$@"
}
for clean in house.obj wedge.ply wedge.stl; do
    shoot "$clean.pfm" $clean
    never_said .
done

mkdir -p retyped && cp tiles.png retyped/
while read -r filter; do
    for file in house.obj house.mtl wedge.ply wedge.stl; do
        eval "$filter" <$file >retyped/$file
    done
    for file in house.obj wedge.ply wedge.stl; do
        shoot got.pfm retyped/$file
        never_said .
        same $file.pfm got.pfm "$filter"
    done
done <<'END'
sed 's/$/\r/'
tr '\n' '\r'
sed '1s/^/\xef\xbb\xbf/'
iconv -f utf-8 -t utf-16
iconv -f utf-8 -t utf-16be
iconv -f utf-8 -t latin1
sed '/crépi/!s/ /\t /g; s/^/  /; s/$/ \n/'
sed -E 's/([0-9])\.([0-9])/\1,\2/g'
sed -E '/^(f|v|Kd) /s/ / \\\n/2'
tr '[:lower:]' '[:upper:]'
head -c -1
END

mkdir -p "moved/Maté rials/Téx"
sed 's/house.mtl/matÉ RIALS\\my house.MTL/' house.obj >"moved/my house.OBJ"
cp tiles.png "moved/Maté rials/Téx/Ті les.PNG"
for name in 'tÉx\\ті les.png' '"Téx/Ті les.PNG"' 'C:\\Users\\me\\Téx\\Ті les.PNG' '/home/me/Téx/Ті les.PNG'; do
    sed "s|tiles.png|$name|" house.mtl >"moved/Maté rials/my house.mtl"
    shoot got.pfm "moved/my house.OBJ" --confine
    same house.obj.pfm got.pfm "$name"
done
for format in bmp tga webp; do
    oiiotool tiles.png -o retyped/tiles.$format
    [[ $format != webp ]] || convert tiles.png -define webp:lossless=true retyped/tiles.webp
    sed "s/png/$format/" house.mtl >retyped/house.mtl
    shoot got.pfm retyped/house.obj
    same house.obj.pfm got.pfm $format
done

mkdir job && cp house.obj job/
shoot got.pfm job/house.obj
said 'house.obj: line 2: house.mtl: there is no such file; going on'
cp house.mtl job/
shoot got.pfm job/house.obj
said 'house.mtl: line 4: tiles.png: there is no such file; going on'
sed -i 's/Pm 1/Pm one/' job/house.mtl
expect 1 "$TESSERA" info job/house.obj
said 'house.mtl: line 8: expected a number'

ln -s ../tiles.png job/link.png
for name in ../tiles.png '..\\tiles.png' "$work/tiles.png" link.png; do
    sed "s|tiles.png|$name|" house.mtl >job/house.mtl
    shoot got.pfm job/house.obj
    same house.obj.pfm got.pfm "$name"
    expect 1 "$TESSERA" info job/house.obj --confine
    said "outside the scene's folder"
done
mkfifo job/pipe.png
sed "s|tiles.png|pipe.png|" house.mtl >job/house.mtl
expect 1 "$TESSERA" info job/house.obj
said 'not a regular file'
for limit in triangles=9 file-bytes=100 image-pixels=3 texture-pixels=11; do
    expect 1 "$TESSERA" info house.obj --limit $limit
    said "over the limit of ${limit#*=} \(${limit%=*}\)"
done

awk '$1 == "vertex" { $0 = "vertex " $2 " " (0 - $4) " " $3 } 1' wedge.stl >upright.stl
shoot got.pfm upright.stl --z-up
same wedge.stl.pfm got.pfm "Z up"

# mean FILE: of its green channel.
mean() {
    oiiotool --stats "$1" | awk '/Avg/ { print $4 }'
}
# close FILE FILE TOLERANCE
close() {
    oiiotool --fail "$3" --warn "$3" "$1" "$2" --diff >err || fail "$1 is not close to $2"
}
# Far from the model, the ground under a white sky shows its albedo.
shoot got.hdr wedge.stl --ground --env 1,1,1 --eye 30,1,0 --target 30,0,0 --up 0,0,1 --spp 256
[[ $(mean got.hdr) == 0.39* || $(mean got.hdr) == 0.40* ]] || fail "the ground reads $(mean got.hdr)"

oiiotool --pattern noise:type=uniform:min=0:max=4:seed=1 64x40 3 --blur 3x3 -d half -o sky.exr
look=(wedge.stl --eye "0,9,0" --target "0,9,-1" --fov 120)
shoot sky.hdr "${look[@]}" --env sky.exr
oiiotool sky.exr -o sky-as.hdr
shoot got.hdr "${look[@]}" --env sky-as.hdr
close sky.hdr got.hdr 0.04
for options in '--compression '{none,rle,zips,piz,pxr24} '-d float --compression '{zip,piz} '--tile 16 16 --compression '{zip,piz} \
    '--origin +5-7 --fullpixels' '--ch R,G,B,A=1,Z=3' '--chnames sky.R,sky.G,sky.B'; do
    # shellcheck disable=SC2086
    oiiotool sky.exr $options -o other.exr
    shoot got.hdr "${look[@]}" --env other.exr
    same sky.hdr got.hdr "$options"
done
for compression in dwaa b44; do
    oiiotool sky.exr --compression $compression -o other.exr
    shoot got.hdr "${look[@]}" --env other.exr
    close sky.hdr got.hdr 0.2
done
head -c 5000 sky.exr >cut.exr
expect 1 "$TESSERA" render wedge.stl -o got.hdr --env cut.exr
said 'cut.exr: damaged OpenEXR image'

# A quarter turn anticlockwise takes what was toward -Z to -X. The map is brighter than a half can hold.
oiiotool sky.exr --mulc 65536 -d float -o bright.exr
shoot got.hdr "${look[@]}" --target -1,9,0 --env bright.exr --env-rotation 90 --env-strength 1.52587890625e-5
close sky.hdr got.hdr 0.04

command -v gltfpack >/dev/null || lack gltfpack
gltfpack -i house.obj -o plain.glb >/dev/null 2>&1
shoot plain.hdr plain.glb --spp 2048
for packing in -c -cc; do
    gltfpack -i house.obj -o packed.glb $packing >/dev/null 2>&1
    grep -q EXT_meshopt_compression packed.glb || fail "gltfpack did not compress"
    shoot got.hdr packed.glb --spp 2048
    close plain.hdr got.hdr 0.08
done
