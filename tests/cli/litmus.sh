#!/bin/bash
# Litmus tests in the herd format: the model's verdicts, runs beside them, and edited kernels.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

every_call=$TESSERA_TESTS/data/every-call.litmus
OCL_ICD_VENDORS=/nowhere expect 0 "$TESSERA" lab check --all "$every_call" --json --html check.html
holds out '[.[] | select((.allowed or .racy) | not) | .test] == ["mp-release-acquire", "sb-seq-cst", "lb-release-acquire",
    "wrc-release-acquire", "iriw-seq-cst", "2+2w-seq-cst", "corr-relaxed", "corr-release-acquire"]'
holds out 'all(.racy == (.test | test("wrong-scope|^litmus-")) and (.graphs | length) == (if .racy then 2 else 1 end))'
holds out '.[-1] | [.outcomes[] | select(.allowed) | .asked] == [true]'
xmllint --noout check.html || fail "the page is not well-formed"
printf 'OPENCL broken\n{}\nP0 (global int* x) {\n  *x = ;\n}\n' >broken.litmus
expect 1 "$TESSERA" lab check broken.litmus mp-release-acquire
said 'broken.litmus: line 4: expected a value'
grep -q 'd -rb-> a -sb-> b -sw-> c -sb-> d' out || fail "the cycle is not drawn"

expect 0 "$TESSERA" lab run "$every_call" --iterations 1000 --seed 5 --stress 0 --json
holds out '.[0] | [.forms[] | [.kind, .failures, .trials]] == [["allowed", 1000, 1000], ["correct", 0, 1000]]'

# One thread runs the groups in turn.
POCL_DEVICES=basic expect 0 "$TESSERA" lab run mp-release-acquire occupancy litmus-mp --iterations 100 --json
holds out 'all(.verdict == "untested") and (.[0].bars[] | select(.label | test("forbidden")) | .value) == 0'
holds out '.[2].bars | any(.label == "a=1 b=0 (weak)")'
printf 'x = 1\na = x\n' >tame.litmus
expect 0 "$TESSERA" lab run tame.litmus --iterations 100 --json
holds out '.[0] | all(.forms[]; .correct) and (.notes[0] | test("no weak outcome"))'

if (($(nproc) > 1)); then
    OPENCL_LAYERS=$FAULT_LAYER FAULT=no-barriers TESSERA_CACHE_DIR=$work/cache expect 0 "$TESSERA" lab run sb-seq-cst --json
    holds out '.[0] | .verdict == "violated" or .forms[0].trials < 20000' # Where two cores ran at once.
fi

expect 0 "$TESSERA" lab source reduction
mv out mine.cl
expect 0 "$TESSERA" lab run reduction --source mine.cl --json
holds out '.[0].forms | map(.failures > 0) == [true, false]'
sed -i '/^        barrier/d' mine.cl
expect 0 "$TESSERA" lab run reduction --source mine.cl --json
holds out '.[0] | .verdict == "observed" and all(.forms[]; .kind == "edited" and .failures > 0)'
sed 's/^    uint me = start_sum.*/& while (partial[0] != 1000000);/' mine.cl >endless.cl
expect 0 "$TESSERA" lab run reduction --source endless.cl --json --device-timeout 3
holds out '.[0].verdict == "driver-hung"'
echo 'nonsense' >>mine.cl
expect 1 "$TESSERA" lab run reduction --source mine.cl --json
holds out ".[0].error | test(\":$(wc -l <mine.cl):.*nonsense\")"
expect 0 "$TESSERA" lab source "$every_call"
sed 's/p1_r0 \* 2/p1_r0 * 3/' out >mine.cl
expect 0 "$TESSERA" lab run "$every_call" --source mine.cl --iterations 10 --json
holds out '.[0].bars[-1] | .value == 10 and (.label | test("l=21"))'

need_shared
cd "$TESSERA_SHARED/litmus"
mapfile -t files < <(tail -n +2 expected.tsv | cut -f1)
"$TESSERA" lab check "${files[@]}" --json >"$work/public.json"
jq -r '.[] | [.allowed, .racy] | map(if . then "yes" else "no" end) | @tsv' "$work/public.json" |
    paste <(tail -n +2 expected.tsv) - |
    awk -F'\t' '$2 != $4 || ($3 != "" && $3 != $5) { print; differ = 1 } END { exit differ || NR < 100 }' ||
    fail "those verdicts differ from Dartagnan's"
