#!/bin/bash
# The add-on's zip in Blender's Python module, beside Cycles. $BPY_VERSION picks another Blender,
# and $TESSERA_PICTURES is a folder for the pairs of pictures.
# shellcheck source=tests/support/python.sh
. "$TESSERA_TESTS/support/python.sh"

version=${BPY_VERSION:-5.0.1}
install_python_packages "$build/python-bpy-$version" "bpy==$version" pytest==8.3.5 numpy==1.26.4 OpenEXR==3.3.5
export BLENDER_USER_RESOURCES=$work TESSERA_ADDON=$build/tessera-blender.zip
run_pytest "$build/python-bpy-$version" blender
