#!/bin/bash
# Oclgrind reports each broken kernel of the lab and no correct one. The guarantees hold there and on
# Rusticl, but for two faults of those drivers, which the lab must be free to report.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

command -v oclgrind >/dev/null || lack oclgrind
kernels=(reduction lock-step fence-flag divergent-barrier counters kernel-boundary litmus-mp litmus-sb litmus-lb litmus-corr)
others=(group-order global-barrier occupancy queue-order two-queues markers flush early-read foreign-event user-event
    failed-event composite)
# shellcheck disable=SC2016
violations='[.[] | .experiment as $name | .forms[] | select(.verdict == "violated") | "\($name): \(.name)"]'

expect 0 oclgrind "$TESSERA" lab run "${kernels[@]}" --json
holds out 'length == 10 and all(.[].forms[]; (.simulator_report // "" | test("data race|divergence")) != .correct)'
holds out "$violations == []"
expect 0 oclgrind "$TESSERA" lab run "${others[@]}" --json
holds out "$violations - [\"foreign-event: expecting a refusal\"] == []"
holds out '.[] | select(.experiment == "user-event") | .verdict == "driver-hung"'

use_drivers rusticl
RUSTICL_ENABLE=llvmpipe expect 0 "$TESSERA" lab run "${kernels[@]:0:7}" "${others[@]}" --json
holds out "$violations - [\"composite: clFinish\"] == [] and ([.[].forms[] | select(.correct)] | length > 15)"

# It has only relaxed atomics within a work-group. A test is refused for just what it asks beyond those.
sed 's/_device/_work_group/; s/wg 1/wg 0/' "$TESSERA_TESTS/../cl/lab/litmus/corr-relaxed.litmus" >group.litmus
RUSTICL_ENABLE=llvmpipe expect 0 "$TESSERA" lab run group.litmus corr-relaxed corr-release-acquire sb-seq-cst --iterations 100 --json
holds out '(.[0].bars | map(.value) | add) >= 100'
holds out '[.[1:][].notes[0] | capture("offer memory_(?<it>.*)\\.").it] == ["scope_device", "order_release", "order_seq_cst"]'
