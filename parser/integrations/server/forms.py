"""Reads the parameters of a query or a form. Starlette would guess at text that is not UTF-8."""

from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import FormParser, parse_options_header

from parser.integrations.server import limits
from parser.integrations.server.refusal import Refusal

URLENCODED, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def parameters(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    """The body's value of a name replaces the query's."""
    kind, options = parse_options_header(content_type)
    try:
        if kind.decode("latin-1") == MULTIPART:
            return _urlencoded(query) | _multipart(body, options.get(b"boundary"))
        if body and kind.decode("latin-1") != URLENCODED:
            cause = f"the body must be {URLENCODED} or {MULTIPART}; JSON goes to /parse"
            raise Refusal(cause, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        return _urlencoded(query) | _urlencoded(body)
    except UnicodeDecodeError:
        raise Refusal("the request is not UTF-8", HTTPStatus.UNSUPPORTED_MEDIA_TYPE) from None
    except (FormParserError, ValueError) as error:
        raise Refusal(f"the form cannot be read: {error}") from None


def _urlencoded(data: bytes) -> dict[str, str]:
    most = limits.MAX_FORM_FIELDS
    return dict(parse_qsl(data.decode(), True, errors="strict", max_num_fields=most))


def _multipart(body: bytes, boundary: bytes | None) -> dict[str, str]:
    pairs, ends = list[tuple[str, str]](), list[bool]()

    def add(part: Any) -> None:
        if len(pairs) == limits.MAX_FORM_FIELDS:
            raise Refusal(f"the form has more than the limit of {len(pairs)} fields")
        value = part.file_object.getvalue() if hasattr(part, "file_object") else part.value
        pairs.append((part.field_name.decode(), (value or b"").decode()))

    in_memory = {"MAX_MEMORY_FILE_SIZE": limits.MAX_BODY_BYTES}  # never in a temporary file
    reader = FormParser(MULTIPART, add, add, lambda: ends.append(True), boundary, config=in_memory)
    reader.write(body)
    if not ends:
        raise Refusal("the form ends before its last boundary")
    return dict(pairs)
