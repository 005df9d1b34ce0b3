"""The routes of LibreTranslate's protocol, and of the page."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, nullcontext
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from mtrain.checks.problems import CHECKS
from mtrain.documents.review import count_results
from mtrain.errors import InputError
from mtrain.languages import full_name
from mtrain.reports.review_page import review_page
from mtrain.server import fields
from mtrain.server.answers import (
    ENDINGS,
    Answer,
    format_of,
    text_in,
    translate_documents,
    translate_html,
    translate_texts,
)
from mtrain.server.background import Background
from mtrain.server.detection import Detected, Detector
from mtrain.server.downloads import KEPT_MINUTES, Downloads
from mtrain.server.fields import FieldReader, FileRequest, OnlyKey, TextRequest, Texts, Wanted
from mtrain.server.file_names import name_of_translation
from mtrain.server.guard import AccessPolicy, Capacity, Guard, Refusal, explain
from mtrain.server.offers import ServedDirection, ServedDirections, requested_code
from mtrain.server.portions import Portions, RequestProgress
from mtrain.server.replies import Json, TextReply
from mtrain.server.worker import Worker

WAITING_CHARACTERS = 500_000
LEAST_CHARACTERS = 2500  # a request counts as at least so many, so 200 may wait
WAITING_FILES = 8  # with those that are still arriving
TYPING_MILLISECONDS = 300  # the pause after which a page should translate

MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Endpoint = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Any, Request], Awaitable[Response]]  # it gets the checked fields too


def make_app(
    directions: ServedDirections, worker: Worker, access: AccessPolicy, folder: Path
) -> ASGIApp:
    """Translated files are kept in `folder`."""
    api = Api(directions, worker, access, Downloads(folder))

    def post(path: str, handle: Handler, kind: type) -> Route:
        return Route(path, api.guarded(handle, kind), methods=["POST"])

    routes = [
        post("/translate", api.translate, TextRequest),
        post("/translate_file", api.translate_file, FileRequest),
        post("/detect", api.detect, Texts),
        post("/check_key", api.check_key, OnlyKey),
        Route("/download_file/{token}", api.download),
        Route("/report/{token}", api.report),
        Route("/progress/{token}", api.progress),
        _fixed("/languages", JSONResponse(api.languages())),
        _fixed("/frontend/settings", JSONResponse(api.settings())),
        _fixed("/checks.js", _sentences_of_checks()),
        _fixed("/health", JSONResponse({"status": "ok"})),
    ]
    for file in (files("mtrain.server") / "page").iterdir():
        if kind := MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = "/" + file.name.removesuffix("index.html")
            routes.append(_fixed(path, Response(file.read_bytes(), media_type=kind)))
    app = Starlette(routes=routes, exception_handlers={HTTPException: explain})
    shared = CORSMiddleware(
        app, access.origins, ["GET", "POST"], ["*"], expose_headers=["Retry-After"]
    )
    return Guard(shared, access)


class Api:
    def __init__(
        self,
        directions: ServedDirections,
        worker: Worker,
        access: AccessPolicy,
        downloads: Downloads,
    ) -> None:
        self._directions, self._worker, self._access = directions, worker, access
        self._downloads, self._detector = downloads, Detector(directions)
        self._characters, self._files = Capacity(WAITING_CHARACTERS), Capacity(WAITING_FILES)
        self._reader, self._background = FieldReader(access.check_key), Background()
        self._watched = dict[str, RequestProgress]()  # by the name that a file's caller has chosen

    def guarded(self, handle: Handler, kind: type) -> Endpoint:
        """Read and check a request, and work on it for as long as its caller waits."""
        is_file = kind is FileRequest
        max_bytes = fields.MAX_FILE_BYTES if is_file else fields.MAX_BYTES

        async def endpoint(request: Request) -> Response:
            try:
                with self._files.take() if is_file else nullcontext(), ExitStack() as uploads:
                    read = self._reader.read(request, max_bytes, uploads)
                    work = handle(fields.check_fields(await read, kind), request)
                    return await _unless_gone(request, work)
            except Exception as failure:  # or Uvicorn would log its message
                reply = await explain(request, failure)
                failure.__traceback__ = None  # its frames hold the file, in a cycle of references
                return reply

        return endpoint

    async def translate(self, given: TextRequest, request: Request) -> Response:
        texts = given.texts
        with self._characters.take(max(LEAST_CHARACTERS, sum(map(len, texts)))):
            direction, detected = await self._choose(given, "\n".join(texts), given.format)
            if not direction:
                answers = list(map(Answer, texts))
            elif given.format == "html":
                answers = await translate_html(
                    self._portions(direction, request, given.review), texts
                )
            else:
                portions = self._portions(direction, request, given.review)
                answers = await translate_texts(portions, texts, given.alternatives)
        with_match = self._access.may_read_memory(request)
        estimate = direction.pipeline.engine.card.estimate if direction else None
        return JSONResponse(TextReply(given, detected, estimate, with_match).of(answers))

    async def translate_file(self, given: FileRequest, request: Request) -> Response:
        name = PurePath((given.file.filename or "The file").replace("\\", "/"))
        content = await given.file.read()
        await given.file.close()  # one copy is enough
        format = format_of(name, content)
        direction, detected = await self._choose(given, content, format, name.name)
        reply: Json = {"detectedLanguage": detected._asdict()} if detected else {}
        if not direction:
            language = full_name(requested_code(given.target))
            raise Refusal(f"{name.name} is in {language} already.", **reply)
        portions = self._portions(direction, request, given.review)
        with ExitStack() as watching:
            if given.progress:
                self._watched[given.progress] = portions.progress
                watching.callback(self._watched.pop, given.progress, None)
            (document,) = await translate_documents(portions, [content], name.name, format)
        own_name = name_of_translation(name, direction.languages)
        if given.review:
            results, card = document.results, direction.pipeline.engine.card
            page = await self._background.run(
                lambda _: review_page(results, card, portions.options)
            )
            token = self._downloads.add(f"{own_name}.review.html", page, is_report=True)
            reply["reportUrl"] = _address(request, "report", token)
        token = self._downloads.add(own_name, document.content)
        return JSONResponse(
            {
                "translatedFileUrl": _address(request, "download", token),
                "fileName": own_name,
                "counts": count_results(document.results),
                "linesKeptAsCode": document.left,
                **reply,
            }
        )

    async def detect(self, given: Texts, _: Request) -> Response:
        with self._characters.take(LEAST_CHARACTERS):
            text, codes = "\n".join(given.texts), self._directions.codes
            found = await asyncio.to_thread(self._detector.detect, text, codes)
        possible = found[:1] + [each for each in found[1:] if each.confidence]
        return JSONResponse([each._asdict() for each in possible])

    async def check_key(self, _given: OnlyKey, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def download(self, request: Request) -> Response:
        return self._downloads.file(request.path_params["token"])

    async def report(self, request: Request) -> Response:
        return self._downloads.report(request.path_params["token"])

    async def progress(self, request: Request) -> Response:
        found = self._watched.get(request.path_params["token"], RequestProgress())
        return JSONResponse({"done": found.done, "total": found.total} if found.total else {})

    def languages(self) -> list[Json]:
        codes, targets_of = self._directions.codes, self._directions.targets_of
        return [_language(code) | {"targets": targets_of(code)} for code in codes]

    def settings(self) -> Json:
        source, target = map(_language, self._directions.main.languages)
        return {
            "language": {"source": source, "target": target},
            "run": secrets.token_hex(8),  # so that a page sees a restart
            "apiKeys": bool(self._access.key),
            "keyRequired": bool(self._access.key),
            "charLimit": fields.MAX_CHARACTERS,
            "textLimit": fields.MAX_TEXTS,
            "alternativesLimit": fields.MAX_ALTERNATIVES,
            "byteLimit": fields.MAX_BYTES,
            "fileLimit": fields.MAX_FILE_BYTES,
            "downloadMinutes": KEPT_MINUTES,
            "frontendTimeout": TYPING_MILLISECONDS,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": ENDINGS,
        }

    async def _choose(
        self, given: Wanted, content: str | bytes, format: str, name: str = "q"
    ) -> tuple[ServedDirection | None, Detected | None]:
        """The direction, and what was detected if the source is `auto`."""
        if given.source.lower() != "auto":
            return self._directions.find(given.source, given.target), None
        if format != "text":
            data = content.encode("UTF-8-sig") if isinstance(content, str) else content
            languages = self._directions.main.languages
            content = await text_in(self._background, data, name, format, languages)
        detect = self._detector.source_of
        detected = await asyncio.to_thread(detect, str(content), given.target, given.review)
        try:
            return self._directions.find(detected.language, given.target), detected
        except InputError as error:
            raise Refusal(str(error), detectedLanguage=detected._asdict()) from None

    def _portions(
        self, direction: ServedDirection, request: Request, marks_unsure: bool
    ) -> Portions:
        is_private = not self._access.may_read_memory(request)
        options = direction.options.model_copy(
            update={"private_memory": is_private, "marks_unsure": marks_unsure}
        )
        return Portions(
            self._worker, self._background, direction.pipeline, options, RequestProgress()
        )


def _address(request: Request, route: str, token: str) -> str:
    """A proxy names the path under which it shows the server."""
    address = request.url_for(route, token=token)
    prefix = request.headers.get("x-forwarded-prefix", "").rstrip("/")
    return str(address.replace(path=prefix + address.path))


def _fixed(path: str, reply: Response) -> Route:
    async def endpoint(_: Request) -> Response:  # a copy, as middleware changes the headers
        return Response(reply.body, media_type=reply.media_type)

    return Route(path, endpoint)


def _sentences_of_checks() -> Response:
    sentences = {kind: x.sentence.removesuffix(".").capitalize() for kind, x in CHECKS.items()}
    script = f"export const SENTENCES = {json.dumps(sentences)};"
    return Response(script, media_type=MEDIA_TYPES[".js"])


async def _unless_gone(request: Request, work: Awaitable[Response]) -> Response:
    """The work's result. It is cancelled if the caller closes the connection first."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        leaving.cancel()
        if working.cancel():  # its file keeps its place in the limits until the work has stopped
            await asyncio.gather(working, return_exceptions=True)


def _language(code: str) -> Json:
    return {"code": code, "name": full_name(code)}
