# shellcheck shell=bash
# What the command-line tests share. Each runs in a scratch folder of its own.
set -euo pipefail

work=$(mktemp -d)
children=()
clean_up() {
    for child in "${children[@]}"; do
        kill "$child" 2>/dev/null && sleep 0.1 # An X server tidies up.
        kill -9 "$child" 2>/dev/null || true
    done
    rm -rf "$work"
}
trap clean_up EXIT
cd "$work"
export TESSERA_CLAIM_DIR=$work/claims

# Hides all drivers but the named ones, so that device indices are the same on every machine.
use_drivers() {
    export OCL_ICD_VENDORS=$work/vendors
    unset OCL_ICD_FILENAMES
    rm -rf vendors && mkdir vendors
    for name in "$@"; do
        cp "/etc/OpenCL/vendors/$name.icd" vendors/ || lack "the $name driver"
    done
}

fail() {
    echo "FAILED: $*" >&2
    [[ ! -s err ]] || sed 's/^/  stderr: /' err >&2
    exit 1
}

# Skips the test, except under CI.
lack() {
    [[ -z ${CI:-} ]] || fail "$1 is missing"
    echo "skipped: $1 is missing"
    exit 77
}

need_shared() {
    [[ -d $TESSERA_SHARED ]] || lack "$TESSERA_SHARED"
}

# Runs a command with its output in the files `out` and `err`, and its exit status in `status`.
attempt() {
    status=0
    timeout -k 5 "${patience:-240}" "$@" >out 2>err || status=$?
}

# expect STATUS COMMAND...
expect() {
    local wanted=$1
    shift
    attempt "$@"
    [[ $status == "$wanted" ]] || fail "status $status instead of $wanted from: $*"
}

said() {
    grep -qE -- "$1" err || fail "nothing said matches: $1"
}

never_said() {
    ! grep -qE -- "$1" err || fail "something said matches: $1"
}

# holds FILE JQ_EXPRESSION
holds() {
    jq -e "$2" "$1" >/dev/null || fail "$1 does not satisfy: $2"$'\n'"$(head -c 3000 "$1")"
}

same() {
    cmp "$1" "$2" || fail "$1 and $2 differ${3:+: $3}"
}

# Starts a command in the background, with its process id in `child`.
start() {
    "$@" &
    child=$!
    children+=("$child")
}

# Retries a command for up to two minutes.
eventually() {
    local deadline=$((SECONDS + ${patience:-120}))
    while ((SECONDS < deadline)); do
        "$@" && return
        sleep 0.05
    done
    fail "never true, at line ${BASH_LINENO[*]}: $*"
}

# shellcheck disable=SC2034
on_loopback=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1
    --mca btl "self,tcp" --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)

# A small scene with every kind of light and material.
# shellcheck disable=SC2034
medley=$TESSERA_TESTS/data/medley.gltf
# The same with every extension in use.
# shellcheck disable=SC2034
everything=("$TESSERA_TESTS/data/everything.gltf" --pose 1 --cull)
# Writes indoors.gltf: the same in a room that is open along the top of one wall.
put_everything_indoors() {
    jq '(.nodes | length) as $first | (.materials | length) as $wall | .nodes += [
            {translation: ([0, 3.5, 0], [0, -0.1, 0])},
            {translation: ([-5, 0, 0], [5, -3, 0]), rotation: [0, 0, 0.7071068, 0.7071068]},
            {translation: ([0, 0, -5], [0, 0, 5]), rotation: [0.7071068, 0, 0, 0.7071068]}] |
        .nodes[$first:][] += {mesh: (.meshes | length), scale: [5, 1, 5]} |
        .meshes += [.meshes[0] | .primitives[0].material = $wall] |
        .materials += [{doubleSided: true, pbrMetallicRoughness: {metallicFactor: 0}}] |
        .scenes[0].nodes += [range($first; .nodes | length)]' "${everything[0]}" >indoors.gltf
    everything[0]=indoors.gltf
}

use_drivers pocl
