#!/bin/bash
# Checks that each folder of src includes only from itself and from lower rows, that outside
# libraries and the operating system stay in the folders that own them, and that the session's clients
# render through it alone. The argument is the tree to check, by default src.
set -euo pipefail
source_root=${1:-$(dirname "$0")/../src}

declare -A row=([shared]=-1 [include]=-1 [base]=0 [image]=1 [timeline]=1
    [scene]=2 [film]=2 [bvh]=2 [device]=2 [sched]=2
    [import]=3 [pack]=3 [backend]=4 [render]=5 [session]=6
    [api]=7 [view]=7 [lab]=7 [cluster]=7 [cli]=8)
status=0
complain() {
    echo "$1" >&2
    status=1
}

while IFS=: read -r file line text; do
    folder=${file%%/*}
    header=$(sed -E 's/.*[<"](.+)[>"].*/\1/' <<<"$text")
    used=${header%%/*}
    if [[ ! -v row[$folder] ]]; then
        complain "$file: the folder $folder has no row"
    elif [[ $text == *\"* && $used != "$folder" ]] && ((${row[$used]:-99} >= row[$folder])); then
        complain "$file:$line: $folder must not include $header"
    elif [[ ($used == CL && $folder != device) || ($header == SDL* && $folder != view) ||
        ($header =~ ^(sys/|(unistd|fcntl|dirent|signal|spawn|poll|dlfcn|pthread)\.h) && $folder != base &&
        $file != cli/@(denoiser|ocio)/*) ||
        ($header == mpi.h && $folder != cluster) ||
        ($folder == sched && $header =~ thread|clock|time\.h) ]]; then
        complain "$file:$line: $header does not belong in $folder"
    fi
done < <(cd "$source_root" && grep -rn '^#include' -- *)

# Also by way of other headers, so that a client cannot even name what is behind the session.
cd "$source_root"
mapfile -t pending < <(find api cli cluster view -name '*.[ch]')
declare -A included_by=()
while ((${#pending[@]})); do
    file=${pending[-1]}
    unset 'pending[-1]'
    while read -r header; do
        if [[ $header =~ ^(render|pack|film|sched|backend)/ ]]; then
            complain "${included_by[$file]:-$file} reaches $header through $file; only the session may"
        elif [[ -f $header && ! -v included_by[$header] ]]; then
            included_by[$header]=${included_by[$file]:-$file}
            pending+=("$header")
        fi
    done < <(sed -nE 's/^#include "(.+)"/\1/p' "$file")
done
exit $status
