"""`load`: reads a model folder and gives it to an engine, which is imported only then."""

from parser.base.arguments import checked
from parser.base.paths import PathLike
from parser.pipeline import model_folder
from parser.pipeline.model import Model
from parser.pipeline.model_names import DEFAULT_MODEL


@checked
def load(name_or_dir: PathLike = DEFAULT_MODEL) -> Model:
    """Opens a model folder, or a bundled model by its name."""
    saved = model_folder.read(name_or_dir)
    from parser.jax_engine.engine import JaxEngine

    return Model(JaxEngine.open(saved), saved.info)
