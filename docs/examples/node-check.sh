#!/bin/bash
# Checks every GPU of a Slurm job: sbatch --nodes=16 --gpus-per-node=8 node-check.sh
# Arguments go to gemmflops. The folder must be one that all the nodes share.
#SBATCH --exclusive
#SBATCH --time=5

out=node-check-$SLURM_JOB_ID
mkdir -p "$out"
scontrol show hostnames >"$out/hosts.txt"
srun --ntasks-per-node=1 --kill-on-bad-exit=0 \
  gemmflops --config node-check -o "$out/{host}.jsonl" "$@"
gemmflops check "$out"/*.jsonl --hosts "$out/hosts.txt" --min-peak-pct "${FLOOR_PCT:-55}"
