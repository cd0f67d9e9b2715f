#!/usr/bin/env bash
# Runs `parse` or `tritrain` on the Ray cluster at RAY_ADDRESS or, without one, on this machine.
# Every node needs `pip install '.[ray]'`, and the input and the model at the same paths.
#   RAY_ADDRESS=head:6379 launch/ray.sh parse corpus/*.txt.gz --output_dir=parsed
set -euo pipefail

exec arcbeam "$@" --ray="${RAY_ADDRESS:-local}"
