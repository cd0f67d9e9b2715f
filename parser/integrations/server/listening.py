"""Opens the port, and runs the server on it until a signal ends it."""

import ipaddress
import logging
import socket
import sys
from collections.abc import Sequence
from urllib.parse import urlsplit

import uvicorn

from parser.base.errors import ArcbeamError, quote
from parser.integrations.server import limits
from parser.integrations.server.app import make_app
from parser.integrations.server.catalog import Catalog

logger = logging.getLogger(__name__)

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
# A small request takes the interpreter's lock a dozen times, and waits this long each time.
SWITCH_SECONDS = 0.001


def bind(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise ArcbeamError(f"cannot listen on port {port} of {quote(host)}: {cause}") from None


def checked_origin(origin: str) -> str:
    """Returns it as a browser spells it."""
    try:
        url = urlsplit(origin.lower())
        if url.scheme in ("http", "https") and url.hostname and url.path in ("", "/"):
            return f"{url.scheme}://{url.netloc}"
    except ValueError:
        pass
    raise ArcbeamError(f"an origin is written as https://example.org, not {quote(origin)}")


def serve(catalog: Catalog, listener: socket.socket, origins: Sequence[str]) -> None:
    address, port, *_ = listener.getsockname()
    hosts = []
    if ipaddress.ip_address(address).is_loopback:
        others = (urlsplit(origin).hostname or "" for origin in origins)
        hosts = list(dict.fromkeys([*LOOPBACK_NAMES, address, *others]))
    else:
        logger.warning("anyone who can reach this port can use it: the server has no passwords")
    config = uvicorn.Config(
        make_app(catalog, hosts, origins),
        http="h11",  # httptools sets no limit to a request's headers
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # a query can hold the user's text
        proxy_headers=False,
        limit_concurrency=limits.MAX_CONNECTIONS,
        timeout_graceful_shutdown=limits.MAX_SHUTDOWN_SECONDS,
    )
    for library in ("uvicorn", "python_multipart"):  # their warnings quote the request
        logging.getLogger(library).setLevel(logging.ERROR)
    sys.setswitchinterval(SWITCH_SECONDS)
    names = ", ".join(own.name for own in catalog.served)
    logger.info(
        "serving %s at http://%s:%d/", names, f"[{address}]" if ":" in address else address, port
    )
    uvicorn.Server(config).run([listener])
