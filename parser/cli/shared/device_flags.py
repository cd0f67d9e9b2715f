"""The flags that say where `train` and `parse` run."""

import logging
import os
import sys

from absl import flags

import parser
from parser.cli.common import UsageError, define_options

BY_HAND = ("coordinator", "num_processes", "process_id")


def define_flags(values: flags.FlagValues) -> None:
    define_options(values, "precision")
    flags.DEFINE_bool("distributed", False, "Join the others in a Slurm job or TPU slice.", values)
    flags.DEFINE_string("coordinator", None, "Elsewhere: HOST:PORT of process 0.", values)
    flags.DEFINE_integer("num_processes", None, "With --coordinator.", 1, flag_values=values)
    flags.DEFINE_integer("process_id", None, "With --coordinator.", 0, flag_values=values)


def is_distributed(values: flags.FlagValues) -> bool:
    return values.distributed or any(values[name].value is not None for name in BY_HAND)


def connect(values: flags.FlagValues) -> bool:
    """Joins the other processes, if any. Says whether this is the one that logs and writes."""
    if not is_distributed(values):
        return True
    given = [values[name].value for name in BY_HAND]
    if 0 < given.count(None) < len(given):
        raise UsageError("--coordinator, --num_processes and --process_id go together")
    if values.coordinator is not None and not values.coordinator.rpartition(":")[2].isdigit():
        raise UsageError(f"--coordinator takes HOST:PORT, not {values.coordinator!r}")
    if values.coordinator is not None and values.process_id >= values.num_processes:
        raise UsageError("--process_id counts from 0, and must be below --num_processes")
    from parser.devices import hosts

    hosts.connect(*given)
    if not hosts.is_first():
        logging.getLogger(parser.__name__).setLevel(logging.ERROR)
    return hosts.is_first()


def leave_to_workers(values: flags.FlagValues) -> None:
    """The process that drives others leaves any accelerator to them."""
    if values.ray or (values.workers and "jax" in sys.modules):
        from parser.jobs.on_ray import keep_to_cpu

        keep_to_cpu()
    elif values.workers:  # which may never need JAX
        os.environ["JAX_PLATFORMS"] = "cpu"
