#!/bin/bash
# Checkpoints, parts and merging: nothing is lost, and the bits are those of an unbroken run.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

shot=("$TESSERA" render "$medley" --size 96x64 --quiet)
expect 0 "${shot[@]}" --spp 24 -o whole.pfm -o whole.film

# Parts, in any order and in stages.
for part in 0:5 5:6 6:17 17:24; do
    expect 0 "${shot[@]}" --spp 24 --samples $part -o "${part/:/-}.film"
done
expect 0 "$TESSERA" merge 17-24.film 0-5.film -o ends.film
said "samples 5:17 are missing"
expect 0 "$TESSERA" merge 6-17.film ends.film 5-6.film -o merged.pfm -o merged.film
never_said missing
same merged.pfm whole.pfm
same merged.film whole.film
expect 0 "$TESSERA" merge 0-5.film 5-6.film -o start.png
said "samples 6:24 are missing"
expect 1 "$TESSERA" merge whole.film 5-6.film -o refused.png
said "5-6.film: its samples 5:6 are already in another part"
expect 0 "${shot[@]}" --samples 5:6 --seed 3 -o seeded.film
expect 1 "$TESSERA" merge 0-5.film seeded.film -o refused.png
said "seeded.film: .*seed is 3, not 0"
[[ ! -e refused.png ]] || fail "a refused merge wrote a picture"

# A higher --spp extends a film, on other devices too.
expect 0 "${shot[@]}" --spp 7 --checkpoint grown.film --resume -o grown.pfm
POCL_DEVICES="basic basic" expect 0 "${shot[@]}" --spp 24 --checkpoint grown.film --resume -o grown.pfm --devices all --report grown.json
same grown.pfm whole.pfm
holds grown.json '[.devices[].samples] | add == 96 * 64 * 17'

# refused FILM PATTERN ARGUMENT...
refused() {
    cp "$1" before
    expect 1 "$TESSERA" render --spp 32 --checkpoint "$1" --resume -o refused.png "${@:3}"
    said "$1: .*$2"
    same "$1" before
}
patch_byte() {
    cp whole.film "$1"
    printf '\x7b' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
refused whole.film "its scene is" --size 96x64
refused whole.film "its bounces is 12, not 3" "$medley" --size 96x64 --bounces 3
refused whole.film "its camera is" "$medley" --size 96x64 --eye 1,2,3
refused whole.film "its size is" "$medley" --size 192x128
patch_byte newer.film 8
refused newer.film "version 123, from a newer Tessera" "$medley" --size 96x64
patch_byte damaged.film 5007
refused damaged.film "checksum" "$medley" --size 96x64
head -c 9000 whole.film >short.film
refused short.film "cut short" "$medley" --size 96x64
refused whole.pfm "not a film" "$medley" --size 96x64

# With a checkpoint always due, kills strike during writes as well as between them.
long=("${shot[@]}" --spp 700 -o long.pfm)
expect 0 "${long[@]}"
mv long.pfm unbroken.pfm
long+=(--checkpoint long.film --checkpoint-every 0.001 --resume)
has_moved_on() {
    ! kill -0 "$child" 2>/dev/null || { [[ -e long.film ]] && ! cmp -s long.film last.film; }
}
for signal in KILL TERM KILL KILL KILL KILL; do
    start "${long[@]}" 2>err
    eventually has_moved_on
    sleep "0.0$((RANDOM % 10))"
    kill -$signal "$child" 2>/dev/null || true
    wait "$child" 2>/dev/null || true
    expect 0 "$TESSERA" merge long.film -o partial.png
    cp long.film last.film
done
expect 0 "${long[@]}"
same long.pfm unbroken.pfm

# A limit on file sizes stops a write half-way: as a full disk does, or fatally.
cp whole.film kept.film
with_little_room() {
    status=0
    (ulimit -c 0 -f 100 && exec env "$1" "${shot[@]}" --spp 32 --checkpoint kept.film --resume -o small.png) 2>err || status=$?
}
with_little_room --ignore-signal=XFSZ
said "kept.film.*earlier checkpoint is kept"
[[ -s small.png ]] || fail "the picture was lost with the checkpoint"
same kept.film whole.film
with_little_room --default-signal=XFSZ
same kept.film whole.film
[[ -z $(find . -name '*kept.film?*') ]] || fail "a partial file is left"

# A batch scheduler's warning.
start "${shot[@]}" --spp 1000000 --checkpoint warned.film --checkpoint-every 1000 -o warned.png 2>err
has_worked() {
    local driver
    driver=$(pgrep -P "$child") && (($(cut -d ' ' -f 14 "/proc/$driver/stat") > 150))
}
eventually has_worked
kill -TERM "$child"
wait "$child" && fail "an interrupted run claims success"
said "--resume goes on from here"
expect 0 "$TESSERA" merge warned.film -o from-film.png
same from-film.png warned.png

# Every released version of the format opens whole. The sample is of a uniform environment, whose
# radiance is therefore the answer.
expect 0 "$TESSERA" merge "$TESSERA_TESTS/data/version-1.film" -o sample.exr
oiiotool sample.exr --ch R,G,B,samples.count --pattern constant:color=0.25,0.5,2,3 5x4 4 --fail 0 --diff >out ||
    fail "the version 1 film has changed: $(<out)"
