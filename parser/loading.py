"""`load`: reads a model folder and gives it to an engine, which is imported only then."""

import dataclasses
import functools
import importlib.util
import os

from parser.base.arguments import check_choice, checked
from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.config.settings import Config
from parser.native import engine as native
from parser.pipeline import model_folder
from parser.pipeline.engine import AUTO, ENGINES, JAX, NATIVE, Engine
from parser.pipeline.model import Model
from parser.pipeline.model_folder import SavedModel
from parser.pipeline.model_names import DEFAULT_MODEL


@checked
def load(name_or_dir: PathLike = DEFAULT_MODEL, engine: str = AUTO) -> Model:
    """Opens a model folder, or a bundled model by its name.

    `engine` is `native`, `jax` or `auto`, which takes the native one where it can run the model
    and JAX has no plugin for an accelerator.
    """
    return model_of(model_folder.read(name_or_dir), engine)


def model_of(saved: SavedModel, engine: str = AUTO) -> Model:
    check_choice("engine", engine, ENGINES)
    choice = EngineChoice(engine)
    return Model(choice(saved, AUTO), saved.info, choice)


def engine_for(name_or_dir: PathLike, wanted: str, precision: str) -> str:
    """Names the engine of a job. Settling it first keeps all the job's workers to the same one."""
    check_choice("engine", wanted, ENGINES)
    return EngineChoice(wanted).name_for(model_folder.read_config(name_or_dir), precision)


@dataclasses.dataclass(frozen=True)
class EngineChoice:
    """Opens a model on the wanted engine. It can be pickled, and chooses again where it arrives."""

    wanted: str

    def __call__(self, saved: SavedModel, precision: str) -> Engine:
        if self.name_for(saved.components.config, precision) == NATIVE:
            return native.NativeEngine.open(saved)
        from parser.jax_engine.engine import JaxEngine

        return JaxEngine.open(saved)

    def name_for(self, config: Config, precision: str) -> str:
        cause = self.reason_for_jax(config, precision)
        if cause and self.wanted == NATIVE:
            raise ArcbeamError(f"the native engine cannot run this: {cause}")
        return JAX if cause else NATIVE

    def reason_for_jax(self, config: Config, precision: str) -> str | None:
        if self.wanted == JAX:
            return "JAX was asked for"
        if precision != AUTO:
            return f"it multiplies in 8 bits, and the precision is {precision}"
        cause = native.obstacle(config)
        if not cause and self.wanted == AUTO and has_accelerator_plugin():
            return "JAX has a plugin for an accelerator"
        return cause


@functools.cache
def has_accelerator_plugin() -> bool:
    """Looks where JAX looks, without importing it."""
    from importlib.metadata import entry_points

    # Whoever names an accelerator wants JAX's error if there is none.
    platforms = set(os.environ.get("JAX_PLATFORMS", "").split(",")) - {"", "cpu"}
    return bool(
        platforms
        or any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))
        or any(map(os.environ.get, ("PJRT_NAMES_AND_LIBRARY_PATHS", "TPU_LIBRARY_PATH")))
        or entry_points(group="jax_plugins")
    )
