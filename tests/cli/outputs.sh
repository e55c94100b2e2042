#!/bin/bash
# No file is lost to another job, to a second name, or to a stream.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
render=("$TESSERA" render "$medley" --size 16x12 --spp 2 --quiet)

start "${render[@]}" --spp 16000000 -o long.png --checkpoint job.film --checkpoint-every 0.01 2>/dev/null
eventually test -s job.film
ln -s job.film link.film
for name in ./job.film link.film; do
    expect 1 "${render[@]}" -o other.png --checkpoint $name
    said 'in use by another job'
done
kill -9 "$child"
wait "$child" || true
expect 0 "${render[@]}" -o other.png --checkpoint job.film
[[ ! -e .job.film.lock ]] || fail "the lock is left"

mkdir folder
ln -s folder alias
ln other.png hard.png
for names in '-o a.png -o a.png' '-o a.png -o ./a.png' '-o folder/a.png -o alias/a.png' '-o other.png -o hard.png' \
    '-o a.png --report folder/../a.png' '-o a-#.png -o a-%d.png --frames 0:2' '-o a.png --report r.json --trace ./r.json'; do
    # shellcheck disable=SC2086
    expect 2 "${render[@]}" $names
done

for name in /dev/stdout - log; do
    echo earlier >log
    "${render[@]}" -o a.png --report $name >>log
    [[ $(head -1 log) == earlier ]] || fail "--report $name replaced the log"
    tail -n +2 log >report.json
    holds report.json .complete
done
"${render[@]}" -o a.png --report /dev/stdout | jq -e .complete >/dev/null || fail "no report in a pipe"

expect 0 "${render[@]}" -o open.pfm --checkpoint open.film
"$TESSERA" render "$medley" --size 16x12 --spp 2 -o closed.pfm --checkpoint closed.film <&- >&- 2>&-
same open.pfm closed.pfm
same open.film closed.film
[[ -z $(find claims -type f -size +0) ]] || fail "a message went into a lock file"
! "${render[@]}" -o a.png --report /dev/stdout >&- 2>err || fail "a report went to a closed stream"

# OpenEXR files are written as they are encoded. One that does not fit leaves the earlier file.
expect 0 "${render[@]}" -o kept.exr
cp kept.exr earlier.exr
expect 0 "${render[@]}" --size 600x600 --spp 1 -o large.film
(trap '' XFSZ && ulimit -f 200 && expect 1 "$TESSERA" merge large.film -o kept.exr)
said 'kept.exr: cannot write: File too large'
same earlier.exr kept.exr

frames=("${render[@]}" -o 'turn-#.png' --turn-frames 8)
expect 0 "${frames[@]}" --frames 0:2
expect 0 "${frames[@]}" --frames 0:3 --resume --tile 8
never_said warning
cp turn-0.png first.png
for change in '--spp 3' '--exposure 1' '--turn-frames 9' '--env none'; do
    # shellcheck disable=SC2086
    expect 1 "${frames[@]}" --frames 0:4 --resume $change
    said 'turn-0.png: .*other settings'
done
same first.png turn-0.png
expect 0 "${frames[@]}" --frames 0:1 --spp 3
expect 1 "${frames[@]}" --frames 0:4 --spp 3 --resume
said 'turn-1.png: .*other settings'

mkdir stuck-1.png
expect 1 "${render[@]}" -o 'stuck-#.png' --frames 0:100
said 'stuck-1.png: cannot write'
said 'the animation is stopped'
[[ -s stuck-0.png && ! -e stuck-20.png ]] || fail "the animation went on without saving"

forgery=$'\ntessera: error: forged'
jq --arg name "a$forgery" '.extensionsUsed += [$name] | .cameras[0].name = $name' "$medley" >named.gltf
expect 0 "$TESSERA" info named.gltf
said forged
! grep '^tessera: error' out err || fail "a name made a line of its own"
