"""usage: arcbeam serve [--model=NAME[,NAME...]] [--host=127.0.0.1] [--port=8001]

Serves models over HTTP: UDPipe's REST protocol, a JSON route, and a page at / to try them.
"""

from absl import flags

from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.cli import common
from parser.pipeline import model_names
from parser.pipeline.model import Model

LIBRARIES = ("fastapi", "iso639", "python_multipart", "uvicorn")
MAX_PORT = 65_535


def define_flags(values: flags.FlagValues) -> None:
    meaning = "Model folders or bundled names, with commas between them. The first is the default."
    flags.DEFINE_string("model", model_names.DEFAULT_MODEL, meaning, values)
    common.define_engine_flag(values)
    flags.DEFINE_string("host", "127.0.0.1", "The address to listen on.", values)
    flags.DEFINE_integer("port", 8001, "0 takes a free one.", 0, MAX_PORT, values)
    meaning = "Sites whose pages may use the server, such as https://example.org."
    flags.DEFINE_list("allow_origin", [], meaning, values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.refuse_operands(operands)
    common.require(values, "model", "host")
    for library in LIBRARIES:
        import_extra(library, "serve")
    from parser.integrations.server import listening
    from parser.integrations.server.catalog import Catalog

    origins = list(map(listening.checked_origin, values.allow_origin))
    sources = common.split_paths(values.model) if values["model"].present else [values.model]
    if not sources:
        raise common.UsageError("--model names no model")
    with listening.bind(values.host, values.port) as listener:
        listening.serve(Catalog(_loaded(sources, values.engine)), listener, origins)


def _loaded(sources: list[str], engine: str) -> dict[str, Model]:
    """Each is served under its folder's name, so that clients learn no path."""
    models = dict[str, Model]()
    for source in sources:
        if (name := model_names.find(source).resolve().name) in models:
            raise ArcbeamError(f"{source}: two models are named {name}; rename one folder")
        models[name] = common.load_model(source, engine)
    return models
