#!/usr/bin/env bash
# Runs an arcbeam command on one GPU. Needs `pip install '.[cuda]'`.
#   launch/gpu.sh train --flagfile=launch/wsj.flags --model=runs/wsj
# CUDA_VISIBLE_DEVICES=0,1,2,3 uses four.
set -euo pipefail

export CUDA_VISIBLE_DEVICES="${CUDA_VISIBLE_DEVICES:-0}"
# Fail if there is no GPU, and do not fall back to the CPU.
export JAX_PLATFORMS=cuda
exec arcbeam "$@"
