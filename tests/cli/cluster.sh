#!/bin/bash
# tessera-mpi on the loopback interface.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
[[ -x $TESSERA_MPI ]] || lack "Open MPI"
! ldd "$TESSERA" | grep libmpi || fail "tessera itself links MPI"

export POCL_DEVICES=basic
run=("${on_loopback[@]}")
picture=(--size 96x64 --spp 200 --quiet)
expect 0 "$TESSERA" render "$medley" "${picture[@]}" -o alone.pfm
for ranks in 1 2 3; do
    expect 0 "${run[@]}" -n $ranks "$TESSERA_MPI" "$medley" "${picture[@]}" -o $ranks.pfm --report report.json
    same $ranks.pfm alone.pfm
    holds report.json "[.devices[] | select(.samples > 0)] | length == $ranks"
done

# Two ranks divide a host's two devices between them.
POCL_DEVICES="basic basic" expect 0 "${run[@]}" -n 2 "$TESSERA_MPI" "$medley" --size 8x8 --spp 1 --devices all -o x.png --report report.json
holds report.json '[.devices[].index] == [0, 101]'

moving=("$TESSERA_TESTS/data/everything.gltf" --cull --size 32x24 --spp 48 --frames 0:3 --fps 4 --quiet)
expect 0 "$TESSERA" render "${moving[@]}" -o 'alone-#.pfm'
expect 0 "${run[@]}" -n 2 "$TESSERA_MPI" "${moving[@]}" -o 'shared-#.pfm'
for frame in 0 1 2; do
    same shared-$frame.pfm alone-$frame.pfm
done

mkdir here there
cp "$TESSERA_TESTS/data/wedge.stl" here/
sed 's/1/2/g' here/wedge.stl >there/wedge.stl
rank=("$TESSERA_MPI" wedge.stl --size 8x8 -o wedge.png)
expect 1 "${run[@]}" -n 1 --wdir here "${rank[@]}" : -n 1 --wdir there "${rank[@]}"
said "rank 1.*scene"
expect 1 "${run[@]}" -n 1 --wdir here "${rank[@]}" : -n 1 --wdir here env TESSERA_KERNEL_OPTIONS=-DOTHER "${rank[@]}"
said "rank 1.*kernels"
[[ ! -e here/wedge.png ]] || fail "ranks that differ made a picture"
rm there/wedge.stl
expect 1 "${run[@]}" -n 1 --wdir here "${rank[@]}" : -n 1 --wdir there "${rank[@]}"
said "rank 1: .*wedge.stl"

# mpirun ends the job when a rank dies. The checkpoint carries it on.
rank=("$TESSERA_MPI" "$medley" "${picture[@]}" -o resumed.pfm --checkpoint job.film --checkpoint-every 0.01)
# shellcheck disable=SC2016
start "${run[@]}" -n 1 "${rank[@]}" : -n 1 bash -c 'echo $$ >victim; exec "$@"' - "${rank[@]}" 2>err
eventually test -s job.film
kill -9 "$(<victim)" || true
wait "$child" || true
expect 0 "$TESSERA" render "$medley" "${picture[@]}" -o resumed.pfm --checkpoint job.film --resume
same resumed.pfm alone.pfm

# A rank's driver that crashes is started again.
rank=("$TESSERA_MPI" "$medley" "${picture[@]}" -o got.pfm --report report.json)
faulty=(env "OPENCL_LAYERS=$FAULT_LAYER" FAULT_CALL=clFlush FAULT_NTH=3 "FAULT_LOG=$work/log")
expect 0 "${run[@]}" -n 1 "${rank[@]}" : -n 1 "${faulty[@]}" FAULT=crash "${rank[@]}"
same got.pfm alone.pfm
holds report.json '.devices[1] | .restarts == 1 and .status == "ok"'

# A frozen rank does not keep the job from ending.
rm log got.pfm victim
# shellcheck disable=SC2016
start timeout 60 "${run[@]}" -n 1 "${rank[@]}" : -n 1 "${faulty[@]}" FAULT=delay bash -c 'echo $$ >victim; exec "$@"' - "${rank[@]}" 2>err
eventually test -s log
kill -STOP "$(<victim)"
wait "$child" || fail "status $? with a frozen rank"
same got.pfm alone.pfm
said 'rank 1 does not answer'
