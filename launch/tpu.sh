#!/usr/bin/env bash
# Runs `train` or `parse` on every host of a Cloud TPU slice. Each host needs `pip install '.[tpu]'`,
# and WORK_DIR must be one file system that all of them mount.
#   TPU_NAME=mine ZONE=us-central2-b WORK_DIR=/mnt/arcbeam launch/tpu.sh train --flagfile=...
set -euo pipefail
: "${TPU_NAME:?}" "${ZONE:?}" "${WORK_DIR:?}"

command="$(printf '%q ' arcbeam "$@" --distributed)"
exec gcloud compute tpus tpu-vm ssh "$TPU_NAME" --zone="$ZONE" --worker=all \
    --command="cd $(printf '%q' "$WORK_DIR") && JAX_PLATFORMS=tpu $command"
