#!/bin/bash
# A device whose copy of the scene is changed in mid-render is found, named and undone.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

export POCL_DEVICES="basic basic basic"
printf 'newmtl wall\nKd 0.9 0.9 0.9\n' >wall.mtl
printf 'mtllib wall.mtl\nusemtl wall\nv -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n' >wall.obj
picture=("$TESSERA" render wall.obj --eye '0,0,3' --size 96x64 --spp 400 -o got.pfm --report report.json)
for device in 0 1 2; do
    expect 0 "${picture[@]}" --spp 1 --devices $device
done
expect 0 "${picture[@]}" --devices 0,1 --audit 1
holds report.json '.warnings == [] and ([.devices[].audited_samples] | add) == .samples'
mv got.pfm clean.pfm
expect 0 "${picture[@]}" --devices 0,1
holds report.json '.warnings == [] and all(.devices[]; .audited_samples > 0 and .audited_samples < .samples / 4)'

export OPENCL_LAYERS=$FAULT_LAYER FAULT=spoil FAULT_NTH=4 FAULT_LOG=$work/log
# catches LIAR OPTION...
catches() {
    rm -f log
    FAULT_DEVICE=$1 expect 0 "${picture[@]}" "${@:2}"
    said "device $1 .* is wrong and is dropped"
    same clean.pfm got.pfm "with device $1 wrong"
    holds report.json "[.devices[] | select(.status != \"ok\") | [.index, .status, .samples]] == [[$1, \"wrong\", 0]] and
        .samples == ([.devices[].samples] | add) and .devices[$1].withdrawn_samples > 0"
}
catches 0 --devices 0,1
said 'started afresh'
catches 1 --devices 0,1 --audit 0.01 --sync finish
catches 1 --devices 0,1,2 --audit 0.01
said 'a third device'
holds report.json 'all(.devices[]; .restarts == 0)'

# What a checkpoint held before the run stays.
FAULT=none expect 0 "${picture[@]}" --spp 16 --checkpoint job.film
rm -f log
FAULT_DEVICE=0 expect 0 "${picture[@]}" --devices 0,1 --audit 0.01 --checkpoint job.film --checkpoint-every 0.01 --resume
said 'device 0 .* is wrong'
same clean.pfm got.pfm "resumed"
holds report.json '([.devices[].samples] | add) == 96 * 64 * 384'
expect 0 "$TESSERA" merge job.film -o merged.pfm
same clean.pfm merged.pfm "the checkpoint"

rm -f log
FAULT_DEVICE=0 expect 0 "${picture[@]}" --devices 0,1 --audit 0
! cmp -s clean.pfm got.pfm || fail "the fault is harmless even without the audit"

# A device that is wrong from each start cannot be told from the other, and no picture is made.
rm -f log got.pfm
FAULT_DEVICE=0 FAULT_NTH=1 FAULT_AGAIN=1 expect 1 "${picture[@]}" --devices 0,1 --audit 0.01
said 'no third device'
[[ ! -e got.pfm ]] || fail "a disputed picture was saved"
