#!/bin/bash
# The installed tree: the library as other projects find it, the manual page and the completion.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

expect 0 cmake --install "$(dirname "$TESSERA")" --prefix "$work/first"
mv first moved
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name tessera.pc)")
export PKG_CONFIG_PATH
libraries=$PKG_CONFIG_PATH/..

# Names may be added to this list, and never taken from it.
nm -D --defined-only "$libraries/libtessera.so" | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | LC_ALL=C sort >shared.txt
nm -g --defined-only "$libraries/libtessera.a" | awk 'NF == 3 { print $3 }' | LC_ALL=C sort >static.txt
same shared.txt "$TESSERA_TESTS/data/exported.txt"
same static.txt shared.txt
readelf -d "$libraries/libtessera.so" >out
grep -q 'SONAME.*libtessera.so.0]' out || fail "no SONAME"
! grep -E 'SDL|mpi|popt' out || fail "the library needs what only the programs should"
nm -D --undefined-only "$libraries/libtessera.so" >out
! grep -E ' (_?_?(exit|Exit|printf|printf_chk)|puts|perror|abort|stderr|stdout)@' out || fail "the library can print or exit"

cp -r "$TESSERA_TESTS/../docs/examples" .
expect 0 cmake -S examples -B built -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_C_FLAGS='-Wall -Wextra -pedantic -Werror'
expect 0 cmake --build built
expect 0 built/render_file library.pfm "$medley"
grep -q ': ok, 921600 samples' out || fail "the example says: $(<out)"
expect 0 moved/bin/tessera render "$medley" --size 320x180 --spp 16 -o command.pfm
same library.pfm command.pfm "the library and the command"
expect 0 built/pyramid
mv pyramid-0.png shared.png
! cmp -s shared.png pyramid-1.png || fail "the camera has not moved"

expect 0 built/build_scene
! cmp -s built-0.png built-1.png || fail "the material has not changed"

# The first release's examples, compiled with its header, run with today's library.
first=$TESSERA_TESTS/data/first-release
for example in render_file pyramid; do
    expect 0 cc -std=c99 -I "$first" "$first/$example.c" -L "$libraries" -Wl,-rpath,"$libraries" -ltessera -o "first_$example"
done
expect 0 ./first_render_file first.pfm "$medley"
same first.pfm command.pfm
expect 0 ./first_pyramid
same pyramid-0.png shared.png

read -ra flags <<<"$(pkg-config --static --cflags --libs tessera | sed 's/-ltessera/-l:libtessera.a/')"
expect 0 cc -std=c99 examples/pyramid.c "${flags[@]}" -o static
expect 0 ./static
never_said 'drivers run in this process'
same pyramid-0.png shared.png
printf '#include <tessera.h>\n#include <cstdio>\nint main() { std::puts(tessera_version()); }\n' >version.cpp
expect 0 c++ -Wall -pedantic -Werror version.cpp "${flags[@]}" -o version
[[ "tessera $(./version)" == "$("$TESSERA" --version)" && $(./version) == "$(pkg-config --modversion tessera)" ]] || fail "the versions differ"

expect 0 groff -ww -man -Tascii -P-cbu moved/share/man/man1/tessera.1
never_said .
grep -q -- '--checkpoint-every SECONDS' out || fail "the manual page lacks an option"

# shellcheck source=/dev/null
. moved/share/bash-completion/completions/tessera
# completes EXPECTED WORD...
completes() {
    COMP_WORDS=(tessera "${@:2}") COMP_CWORD=$(($# - 1))
    _tessera
    [[ ${COMPREPLY[*]} == "$1" ]] || fail "${*:2} completes to ${COMPREPLY[*]}"
}
completes render ren
completes '--checkpoint --checkpoint-every' render --check
completes --check devices --check
completes 'events finish' view --sync ''
completes '' render roo
