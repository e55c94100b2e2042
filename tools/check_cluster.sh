#!/bin/bash
# Checks that clusters give the image of one machine. It needs root, and a build in `build`.
# Usage: tools/check_cluster.sh [CHECK...]
#   slurm       The two scripts of docs/clusters.md, on a Slurm of one node that is started for this.
#   namespaces  MPI over TCP, with each rank in a network namespace of its own.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
# shellcheck source=tools/packages.sh
. "$checkout/tools/packages.sh"
install_packages slurm-wlm munge iproute2 openmpi-bin jq

# Nothing that is started here can be reached from outside.
[[ -n ${TESSERA_IS_ISOLATED:-} ]] || TESSERA_IS_ISOLATED=1 exec unshare --net "$0" "$@"
ip link set lo up
ip address add 198.51.100.1/32 dev lo # Name look-ups fail on a host that has only 127.0.0.1.
export TESSERA_TESTS=$checkout/tests PATH=$checkout/build:$PATH
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

# The manual's room, here a small picture of another scene.
picture=("$medley" --size 32x18)
expect 0 tessera render "${picture[@]}" --spp 8192 -o alone.exr --report alone.json

# is_alone FILM
is_alone() {
    expect 0 tessera merge "$@" -o got.exr
    [[ $(grep -ac "$(jq -r .film_hash alone.json)" got.exr) == 1 ]] || fail "$* is not the image of one machine"
}

start_slurm() {
    local host
    host=$(hostname -s)
    mkdir slurm
    chmod 755 "$work"
    export SLURM_CONF=$work/slurm/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/slurm/munge.socket
StateSaveLocation=$work/slurm/state
SlurmdSpoolDir=$work/slurm/spool
SlurmctldPidFile=$work/slurm/control.pid
SlurmdPidFile=$work/slurm/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 Gres=gpu:1
PartitionName=all Nodes=$host Default=YES
END
    echo "Name=gpu File=/dev/null" >slurm/gres.conf
    mungekey --create --keyfile slurm/munge.key
    start munged --foreground --force --socket "$work/slurm/munge.socket" --key-file slurm/munge.key \
        --pid-file slurm/munge.pid --seed-file slurm/munge.seed 2>slurm/munge.log
    eventually test -S slurm/munge.socket
    start slurmctld -D 2>slurm/control.log
    start slurmd -D 2>slurm/node.log
}

check_slurm() {
    start_slurm
    awk '/^#!\/bin\/bash/ { file = "job-" ++count ".sh" } /^```/ { file = "" } file { print >file }' "$checkout/docs/clusters.md"
    sed -i "s|room.glb|${picture[*]}|; s/--nodes=4 --ntasks-per-node=1/--nodes=1 --ntasks-per-node=2/" job-[12].sh
    expect 0 sbatch --wait job-1.sh
    is_alone part-*.film
    expect 0 sbatch --wait job-2.sh
    is_alone room.film
    grep -q 'rank 1' slurm-*.out || fail "the second rank took no part"
    echo "Both Slurm scripts give the image of one machine."
}

# This process's own namespace is the first host, and another is the second.
check_namespaces() {
    start unshare --net --uts sh -c 'hostname second && exec sleep 600'
    eventually grep -q sleep "/proc/$child/comm"
    local second=(nsenter --net --uts --target "$child")
    ip link add first type veth peer name second netns "$child"
    ip address add 192.0.2.1/24 dev first
    ip link set first up
    "${second[@]}" sh -c 'ip address add 192.0.2.2/24 dev second && ip link set second up && ip link set lo up'
    printf '#!/bin/sh\nshift\nexec %s sh -c "$*"\n' "${second[*]}" >enter
    chmod +x enter
    expect 0 mpirun --allow-run-as-root --bind-to none --host localhost,192.0.2.2 --mca plm_rsh_agent "$work/enter" \
        --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include 192.0.2.0/24 --mca oob_tcp_if_include 192.0.2.0/24 \
        tessera-mpi "${picture[@]}" --spp 8192 -o shared.film --report shared.json
    holds shared.json '[.devices[] | select(.samples > 0)] | length == 2'
    is_alone shared.film
    echo "Ranks in two network namespaces give the image of one machine."
}

checks=("$@")
((${#checks[@]})) || checks=(slurm namespaces)
for check in "${checks[@]}"; do
    "check_$check"
done
