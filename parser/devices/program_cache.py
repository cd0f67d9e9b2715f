"""Compiled programs, kept between runs. Whatever goes wrong here costs only a compilation.

JAX's own cache is keyed by the traced program, and tracing takes as long as the rest of a start.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import platform
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

import flax
import jax
import jaxlib
import platformdirs
from jax.experimental import serialize_executable
from jax.stages import Compiled

logger = logging.getLogger(__name__)

VARIABLE, SUFFIX = "ARCBEAM_PROGRAM_CACHE", ".program"
MAX_BYTES = 200_000_000
DIGEST_BYTES = hashlib.sha256().digest_size
COMPILER_VARIABLES = ("XLA_FLAGS", "LIBTPU_INIT_ARGS", "JAX_ENABLE_X64")


def fetch(name: str, build: Callable[[], Compiled]) -> Compiled:
    # A program that came out of JAX's cache is serialised without its machine code, and no error.
    if jax.config.jax_compilation_cache_dir or (folder := _private_folder()) is None:  # type: ignore[attr-defined]
        return build()
    path = folder / (hashlib.sha256(f"{_surroundings()} {name}".encode()).hexdigest() + SUFFIX)
    try:
        return _read(path)
    except FileNotFoundError:
        pass
    except Exception as error:  # unpickling can raise anything
        _note(f"{folder}: a compiled program is unusable, and is compiled again ({error})")
    program = build()
    try:
        _write(path, program)
    except Exception as error:
        _note(f"{folder}: compiled programs cannot be kept ({_reason(error)})")
    with contextlib.suppress(OSError):  # another process may be evicting too
        _evict(folder)
    return program


@functools.cache
def _note(message: str) -> None:
    """Logs each message once."""
    logger.info("%s", message)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _private_folder() -> Path | None:
    """Returns the folder, unless others can write to it: loading a program runs its code."""
    chosen = os.environ.get(VARIABLE)
    if chosen == "":
        return None
    try:
        folder = Path(chosen or platformdirs.user_cache_path("arcbeam") / "programs").expanduser()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RuntimeError) as error:
        _note(f"compiled programs cannot be kept ({error}); name a folder in {VARIABLE}")
        return None
    is_open = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    if os.name == "posix" and (is_open or status.st_uid != os.getuid()):
        _note(f"{folder}: compiled programs are not kept here, because others can write to it")
        return None
    return folder


def _read(path: Path) -> Compiled:
    data = path.read_bytes()
    if hashlib.sha256(data[DIGEST_BYTES:]).digest() != data[:DIGEST_BYTES]:
        raise ValueError("damaged")
    with contextlib.suppress(OSError):
        os.utime(path)
    return serialize_executable.deserialize_and_load(*pickle.loads(data[DIGEST_BYTES:]))


def _write(path: Path, program: Compiled) -> None:
    data = pickle.dumps(serialize_executable.serialize(program))
    # A draft that a kill leaves behind is named like a program, and so is evicted in its turn.
    handle, draft = tempfile.mkstemp(SUFFIX, path.stem, path.parent)
    with os.fdopen(handle, "wb") as file:
        file.write(hashlib.sha256(data).digest() + data)
    Path(draft).replace(path)


def _evict(folder: Path) -> None:
    """Deletes the least recently used programs until the rest fit the limit."""
    total = 0
    own = folder.glob(f"{'[0-9a-f]' * 2 * DIGEST_BYTES}*{SUFFIX}")
    for path in sorted(own, key=lambda path: -path.stat().st_mtime_ns):
        total += path.stat().st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


@functools.cache
def _surroundings() -> str:
    """Returns all else that a program depends on: our source, the compiler and the hardware."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source.update(path.read_bytes())
    device = jax.devices()[0]
    versions = jax.__version__, jaxlib.__version__, flax.__version__, platform.python_version()
    flags = [os.environ.get(name) for name in COMPILER_VARIABLES]
    hardware = device.device_kind, device.client.platform_version, _processor()
    return f"{source.hexdigest()} {versions} {flags} {hardware}"


def _processor() -> list[str]:
    """Describes the CPU. A cluster's machines share a home folder, but not always a CPU type."""
    try:
        with Path("/proc/cpuinfo").open() as file:
            lines = file.read(8192).partition("\n\n")[0].splitlines()
    except OSError:
        return [platform.machine(), platform.node()]
    return [line for line in lines if line.startswith(("model name", "flags", "Features"))]
