#!/bin/bash
# What files say of their colours, and the ways from radiance to them.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tests/support/pfm.sh
. "$TESSERA_TESTS/support/pfm.sh"
# shellcheck source=tests/support/exr.sh
. "$TESSERA_TESTS/support/exr.sh"

put_wall
sky=("$TESSERA" render wall.obj "${wall_view[@]}" --spp 1 --exposure 0 --tonemap none)

expect 0 "${sky[@]}" --env 0.2,0.2,0.2 --bits 16 -o a.png -o a.exr
attributes_say a.exr 'chromaticities: 0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329'
attributes_say a.png 'uint16 png'
grep -qa sRGB a.png || fail "the PNG has no sRGB chunk"
reads a.png G "$off" 0.484529 0.00002

# The first column of the matrix in ACES's own transforms, with Bradford's adaptation.
expect 0 "${sky[@]}" --env 1,0,0 --color-space acescg --aov emission -o a.exr
attributes_say a.exr 'chromaticities: 0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767'
reads a.exr R,G,B,emission.G "$off" "0.6131 0.0702 0.0206 0.0702" 0.0001

# CIE illuminant A is a black body of 2856 K. In Rec. 709 it is 1.845, 0.826, 0.233 at a luminance of 1.
expect 0 "${sky[@]}" --env 0.369,0.1652,0.0466 --white-balance 2856 --bits 16 -o a.png
reads a.png R,G,B "$off" "0.4845 0.4845 0.4845" 0.008

cat >config.ocio <<'END'
ocio_profile_version: 2
roles: {default: lin_rec709}
displays:
  Screen:
    - !<View> {name: Root, colorspace: root}
colorspaces:
  - !<ColorSpace> {name: lin_rec709}
  - !<ColorSpace>
    name: root
    from_scene_reference: !<ExponentTransform> {value: [0.5, 0.5, 0.5, 1]}
END
[[ -x $(dirname "$TESSERA")/tessera-ocio ]] || lack OpenColorIO
OCIO=config.ocio expect 0 "${sky[@]}" --env 0.04,0.16,0.32 --exposure 1 --ocio-view Root --bits 16 -o a.png
reads a.png R,G,B "$off" "0.28284 0.56569 0.8" 0.0001
expect 1 "${sky[@]}" --ocio-config config.ocio --ocio-view Filmic -o b.png
said 'no view "Filmic"; there are Screen/Root'
