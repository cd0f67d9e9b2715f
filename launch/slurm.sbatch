#!/usr/bin/env bash
# Runs `train` or `parse` with one process for each GPU. Options of sbatch override those below.
#   sbatch --nodes=2 launch/slurm.sbatch train --flagfile=launch/wsj.flags --model=runs/wsj
# SIGTERM comes two minutes before the time limit, and training saves. Submit again to resume.
#SBATCH --job-name=arcbeam
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=24:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
set -euo pipefail

# Fail if there is no GPU, and do not fall back to the CPU.
export JAX_PLATFORMS=cuda
exec srun --kill-on-bad-exit=1 arcbeam "$@" --distributed
