#!/usr/bin/env bash
# Runs `train` or `parse` on every host of a Cloud TPU slice. Each host needs `pip install '.[tpu]'`,
# and WORK_DIR must be one file system that all of them mount. `arcbeam` is looked for in the
# virtual environment VENV, by default WORK_DIR/.venv, and then where `pip install --user` puts it.
#   TPU_NAME=mine ZONE=us-central2-b WORK_DIR=/mnt/arcbeam launch/tpu.sh train --flagfile=...
set -euo pipefail
: "${TPU_NAME:?}" "${ZONE:?}" "${WORK_DIR:?}"

# A command that comes by ssh reads no profile, so its PATH has neither folder.
path="$(printf '%q' "${VENV:-.venv}/bin")"':"$HOME/.local/bin:$PATH"'
command="$(printf '%q ' arcbeam "$@" --distributed)"
exec gcloud compute tpus tpu-vm ssh "$TPU_NAME" --zone="$ZONE" --worker=all \
    --command="cd $(printf '%q' "$WORK_DIR") && PATH=$path JAX_PLATFORMS=tpu $command"
