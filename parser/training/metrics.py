"""Each epoch's loss and dev score, as JSON Lines and for TensorBoard."""

import json
import time
from pathlib import Path
from typing import Any

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import RecordWriter

from parser.corpus.errors import ArcbeamError
from parser.corpus.files import make_folder, replace_when_complete
from parser.training.checkpoints import Progress

METRICS_FILE, TENSORBOARD = "metrics.jsonl", "tensorboard"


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
            path = folder / f"events.out.tfevents.{row['epoch']:06d}"
            if not (path.exists() and path.stat().st_size):
                _write_event(path, row)


def _write_event(path: Path, row: dict[str, Any]) -> None:
    scalars = {"loss": row["loss"], f"dev/{row['metric']}": row["dev_score"]}
    values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
    event = Event(wall_time=time.time(), step=row["epoch"], summary=Summary(value=values))
    try:
        writer = RecordWriter(str(path.absolute()))
        writer.write(event.SerializeToString())
        writer.close()
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be written: {error.strerror}") from None
