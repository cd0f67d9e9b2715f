"""The routes."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

import parser
from parser.integrations.server import forms, json_route, page, udpipe
from parser.integrations.server.batcher import Batcher
from parser.integrations.server.catalog import Catalog
from parser.integrations.server.guard import Guard, refusing
from parser.integrations.server.refusal import Refusal
from parser.integrations.server.work import Job


def make_app(catalog: Catalog, hosts: Sequence[str], origins: Sequence[str]) -> ASGIApp:
    """The last two arguments are the `Guard`'s."""
    # FastAPI's own pages for the description would load scripts from another site.
    app = FastAPI(title="arcbeam", version=parser.__version__, docs_url=None, redoc_url=None)
    batcher, (html, policy) = Batcher(), page.content(catalog)

    async def reply(job: Job) -> Response:
        return Response(await batcher.answer(job), media_type="application/json")

    async def process(request: Request) -> Response:
        kind, query = request.headers.get("content-type", ""), request.scope["query_string"]
        given = forms.parameters(query, kind, await request.body())
        return await reply(udpipe.job_for(catalog, given))

    async def weblicht(_: Request) -> Response:
        raise Refusal("this server lacks the WebLicht routes; use /process", HTTPStatus.NOT_FOUND)

    app.add_route("/process", process, ["GET", "POST"])
    app.add_route("/weblicht/{step}", weblicht, ["GET", "POST"])

    @app.post("/parse", response_model=json_route.ParseReply)
    async def parse(request: json_route.ParseRequest) -> Response:
        """Tokenises, tags and parses each text."""
        return await reply(json_route.job_for(catalog, request))

    @app.get("/models")
    @app.post("/models", include_in_schema=False)
    async def models() -> dict[str, Any]:
        """Names each model with what it can do, and the default one."""
        steps = {own.name: own.steps() for own in catalog.served}
        return {"models": steps, "default_model": catalog.served[0].name}

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once every model is loaded."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def front_page() -> Response:
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    @app.post("/draw", include_in_schema=False)
    async def draw(request: page.DrawRequest) -> Response:
        return await reply(page.job_for(catalog, request))

    @app.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> Response:
        return refusing(request.url.path, refusal)

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply would send the whole input back."""
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) if first["type"] != "json_invalid" else ""
        cause = f"{ascii(place[:100])[1:-1] or 'the body must be a JSON object'}: {first['msg']}"
        return refusing(request.url.path, Refusal(cause, HTTPStatus.UNPROCESSABLE_ENTITY))

    guarded = Guard(app, hosts, origins)
    return CORSMiddleware(guarded, origins, ["GET", "POST"]) if origins else guarded
