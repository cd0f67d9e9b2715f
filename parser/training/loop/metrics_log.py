"""Each epoch's loss and dev score, as JSON Lines and for TensorBoard."""

import json
import re
import time
from pathlib import Path
from typing import Any

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import RecordWriter

from parser.base.errors import ArcbeamError
from parser.base.files import make_folder, not_ours, remove_if_empty, replace_when_complete
from parser.training.loop.checkpoints import Progress

METRICS_FILE, TENSORBOARD = "metrics.jsonl", "tensorboard"
EVENTS = "events.out.tfevents."
OWN_ROW = re.compile(rb'\{"stage": "\w+", "epoch": \d+, "updates": .*, "dev_score": .*\}')


class Metrics:
    """Rewritten from the checkpoints' records, so resuming loses and repeats no line."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stages: dict[str, list[dict[str, Any]]] = {}

    def write(self, stage: str, metric: str, progress: Progress) -> None:
        self._stages[stage] = [
            {"stage": stage, "epoch": number, "updates": epoch.updates, "loss": epoch.loss}
            | {"metric": metric, "dev_score": epoch.score, "seconds": round(epoch.seconds, 2)}
            for number, epoch in enumerate(progress.history, 1)
        ]
        lines = (json.dumps(row) + "\n" for rows in self._stages.values() for row in rows)
        with replace_when_complete(self.folder / METRICS_FILE) as file:
            file.write("".join(lines).encode())
        make_folder(folder := self.folder / TENSORBOARD / stage)
        for row in self._stages[stage]:
            # TensorBoard follows a folder's files in the order of their names.
            path = folder / f"{EVENTS}{row['epoch']:06d}"
            if not (path.exists() and path.stat().st_size):
                _write_event(path, row)


def check_replaceable(folder: Path) -> None:
    if (path := folder / METRICS_FILE).exists():
        lines = path.read_bytes().splitlines() if path.is_file() else []
        if not lines or not all(map(OWN_ROW.fullmatch, lines)):
            raise not_ours(path)


def discard(folder: Path, stage_name: re.Pattern[str]) -> None:
    """Deletes our metrics. Our event files end in an epoch, and others in a time and a host."""
    (folder / METRICS_FILE).unlink(missing_ok=True)
    for path in list(folder.glob(f"{TENSORBOARD}/*/{EVENTS}{'[0-9]' * 6}")):
        if stage_name.fullmatch(path.parent.name):
            path.unlink()
            remove_if_empty(path.parent)


def _write_event(path: Path, row: dict[str, Any]) -> None:
    scalars = {"loss": row["loss"], f"dev/{row['metric']}": row["dev_score"]}
    values = [
        Summary.Value(tag=tag, simple_value=value)
        for tag, value in scalars.items()
        if value is not None
    ]
    event = Event(wall_time=time.time(), step=row["epoch"], summary=Summary(value=values))
    try:
        writer = RecordWriter(str(path.absolute()))
        writer.write(event.SerializeToString())
        writer.close()
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be written: {error.strerror}") from None
