#!/bin/bash
# The layer check finds what it is there to forbid.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

check=$TESSERA_TESTS/../tools/check_layers.sh
mkdir -p src/{cli,session,pack}
touch src/pack/pack.h src/session/session.h
echo '#include "session/session.h"' >src/cli/main.c
expect 0 "$check" src

echo '#include "pack/pack.h"' >src/session/session.h
expect 1 "$check" src
said 'cli/main.c reaches pack/pack.h through session/session.h'

: >src/session/session.h
echo '#include "session/session.h"' >src/pack/pack.h
expect 1 "$check" src
said 'pack must not include session/session.h'
