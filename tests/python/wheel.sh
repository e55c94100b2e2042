#!/bin/bash
# Builds a wheel, and renders with it in a new environment, through the libraries that it carries.
# tools/check_packages.sh does so in a root that has no others, and installs from a git URL.
# shellcheck source=tests/support/python.sh
. "$TESSERA_TESTS/support/python.sh"

/usr/bin/python3 -m venv fresh
fresh/bin/python -m pip install --quiet --upgrade pip
# Without optimisation it builds in a third of the time.
expect 0 fresh/bin/pip wheel --no-deps "$TESSERA_TESTS/.." \
    -C cmake.define.CMAKE_C_FLAGS_RELEASE=-O0 -C cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0
expect 0 fresh/bin/pip install ./tessera-*.whl
picture=(--size 8x6 --spp 2)
expect 0 "$TESSERA" render "$medley" "${picture[@]}" -o command.pfm
expect 0 fresh/bin/python -W error -c '
import sys, tessera
tessera.render(sys.argv[1], size=(8, 6), spp=2, output=["module.pfm", "module.exr"])' "$medley"
same command.pfm module.pfm

ldd fresh/lib/*/site-packages/tessera/lib/*tessera-* >libraries
grep -q 'libOpenEXR.* => .*/fresh/' libraries || fail "the wheel does not carry OpenEXR"
! grep '=>' libraries | grep -vE '/fresh/|lib(c|m|gcc_s|stdc\+\+|z)\.so' ||
    fail "the wheel needs those libraries from the system"
