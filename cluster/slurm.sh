#!/usr/bin/env bash
# Simulates a scenario as a Slurm job array, and merges the shards once all have succeeded.
# Usage: cluster/slurm.sh SCENARIO SHARDS OUT [RUN FLAGS]
#
# The nodes must share this directory and have affix-sim on their PATH. The shards and the logs go to OUT-shards.
# Choose a partition, an account or a time limit through sbatch's own SBATCH_* variables, and the cores of a shard with CPUS.
set -euo pipefail
if [ $# -lt 3 ] || ! [[ $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SCENARIO SHARDS OUT [RUN FLAGS]" >&2
    exit 2
fi
scenario=$1 shards=$2 out=${3%/}
shift 3

# The flags that concern the report go to the merge, and the others to the shards.
run_flags=() merge_flags=()
for flag in "$@"; do
    case $flag in
    --csv | --png | --json) merge_flags+=("$flag") ;;
    -q | --quiet) run_flags+=("$flag") merge_flags+=("$flag") ;;
    --out | --out=* | --shard | --shard=* | --threads | --threads=* | --target-error | --target-error=*)
        echo "$0: ${flag%%=*} cannot be used here: this script sets the shards, their threads (CPUS) and OUT" >&2
        exit 2
        ;;
    *) run_flags+=("$flag") ;;
    esac
done

affix-sim --quiet validate -- "$scenario"
mkdir -p -- "$out-shards"

# A job's script comes on stdin and takes arguments, so that no name is ever read as code.
submit() {
    sbatch --parsable --output="${out//%/%%}-shards/%x-%A-%a.log" "$@" | cut -d ';' -f 1
}

array=$(submit --job-name=shard --array="1-$shards" --cpus-per-task="${CPUS:-1}" \
    /dev/stdin "$scenario" "$shards" "$out" ${run_flags[@]+"${run_flags[@]}"} <<'JOB'
#!/usr/bin/env bash
exec affix-sim run --shard "$SLURM_ARRAY_TASK_ID/$2" --out="$3-shards/$SLURM_ARRAY_TASK_ID" \
    --threads "$SLURM_CPUS_PER_TASK" "${@:4}" -- "$1"
JOB
)

merge=$(submit --job-name=merge --dependency="afterok:$array" --kill-on-invalid-dep=yes \
    /dev/stdin "$shards" "$out" ${merge_flags[@]+"${merge_flags[@]}"} <<'JOB'
#!/usr/bin/env bash
for ((shard = 1; shard <= $1; shard++)); do parts+=("$2-shards/$shard"); done
exec affix-sim merge --out="$2" "${@:3}" -- "${parts[@]}"
JOB
)

echo "Job $array simulates $shards shards, and job $merge merges them into $out."
