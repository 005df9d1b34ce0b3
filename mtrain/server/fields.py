"""Reading a request's fields, from JSON, a form or the query, and checking them."""

from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import ExitStack, aclosing
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from mtrain.errors import InputError
from mtrain.server.guard import Capacity

MAX_CHARACTERS = 100_000  # of all texts in one request
MAX_TEXTS = 5000
MAX_ALTERNATIVES = 10
MAX_BYTES = 2_000_000  # beside a file; enough for those characters in any form
MAX_FILE_BYTES = 50_000_000
SMALL_BYTES = 64_000  # any connection may buffer so much
LARGE_BODIES = 25  # that are being read at once

Code = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64)]
Kind = TypeVar("Kind", bound=BaseModel)
Parts = list[tuple[str, str | UploadFile]]


class OnlyKey(BaseModel):
    """It has no field of its own: a key is checked while a request is read."""


class Texts(BaseModel):
    """Each description ends the sentence "... must be"."""

    q: str | list[str] = Field(description="a text, or a list of texts")

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class Wanted(BaseModel):
    """What both a text and a file are sent with."""

    source: Code = Field(description="a language code, or auto")
    target: Code = Field(description="a language code")
    review: bool = Field(False, description="true or false")


class TextRequest(Wanted, Texts):
    format: Literal["text", "html"] = Field("text", description="text or html")
    alternatives: int = Field(
        0, ge=0, le=MAX_ALTERNATIVES, description=f"a number from 0 to {MAX_ALTERNATIVES}"
    )


class FileRequest(Wanted, arbitrary_types_allowed=True):
    file: UploadFile = Field(description="a file, sent as multipart/form-data")
    progress: Code | None = Field(None, description="a text of at most 64 characters")


class FieldReader:
    """Refuses a request as soon as the bytes that have arrived show a reason."""

    def __init__(self, check_key: Callable[[object], None]) -> None:
        self._check_key, self._large = check_key, Capacity(LARGE_BODIES)

    async def read(self, request: Request, max_bytes: int, uploads: ExitStack) -> dict[str, Any]:
        """The body's fields win over the query's. A field that is repeated becomes a list.

        An uploaded file is deleted when `uploads` closes.
        """
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            fields = _from_form(request.scope["query_string"].decode())
            if fields.get("api_key"):
                self._check_key(fields["api_key"])
            if kind == "multipart/form-data":
                fields |= await self._read_form(request, max_bytes, uploads)
            else:
                fields |= await self._read_body(request, kind)
        except UnicodeDecodeError:
            raise InputError("Invalid request: its text is not UTF-8.") from None
        self._check_key(fields.get("api_key"))
        return fields

    async def _read_body(self, request: Request, kind: str) -> dict[str, Any]:
        content = bytearray()
        async with aclosing(self._chunks(request, MAX_BYTES, [])) as chunks:
            async for chunk in chunks:
                content += chunk
        body = content.decode("UTF-8-sig")
        if kind == "application/x-www-form-urlencoded" and not body.startswith("{"):
            return _from_form(body)
        try:
            parsed = from_json(body or "{}")
        except ValueError as error:
            raise InputError(f"Invalid request: it is not valid JSON ({error}).") from None
        if not isinstance(parsed, dict):
            raise InputError('Invalid request: its JSON must be an object, such as {"q": "Hello"}.')
        return parsed

    async def _read_form(
        self, request: Request, max_bytes: int, uploads: ExitStack
    ) -> dict[str, Any]:
        parts: Parts = []
        async with aclosing(self._chunks(request, max_bytes, parts)) as chunks:
            parser = MultiPartParser(request.headers, chunks, max_files=1, max_fields=MAX_TEXTS)
            parser.items = parts  # it adds each part that is complete
            try:
                await parser.parse()
            except MultiPartException as error:
                raise InputError(error.message) from None
        for _, value in parts:
            if isinstance(value, UploadFile):
                uploads.callback(value.file.close)
        return _grouped(parts)

    async def _chunks(
        self, request: Request, max_bytes: int, parts: Parts
    ) -> AsyncGenerator[bytes, None]:
        """The body. Between its chunks, the `parts` that a form has shown so far are checked."""
        if int(request.headers.get("content-length", 0)) > max_bytes:
            raise _too_large(max_bytes, "bytes")
        size = in_fields = seen = 0
        with ExitStack() as room:
            async for chunk in request.stream():
                if size <= SMALL_BYTES < size + len(chunk):
                    room.enter_context(self._large.take())
                if (size := size + len(chunk)) > max_bytes:
                    raise _too_large(max_bytes, "bytes")
                yield chunk
                for name, value in parts[seen:]:
                    in_fields += len(name) + (len(value) if isinstance(value, str) else 0)
                    if name == "api_key":
                        self._check_key(value)
                if in_fields > MAX_BYTES:
                    raise _too_large(MAX_BYTES, "bytes beside its file")
                seen = len(parts)


def check_fields(fields: dict[str, Any], kind: type[Kind]) -> Kind:
    """As in LibreTranslate, an empty field counts as missing, and an unknown one is ignored."""
    given = {name: value for name, value in fields.items() if value not in (None, "", [])}
    if isinstance(texts := given.get("q"), list) and len(texts) > MAX_TEXTS:
        raise _too_large(MAX_TEXTS, "texts")
    try:
        checked = kind.model_validate(given)
    except ValidationError as failure:
        name = str(failure.errors()[0]["loc"][0])
        problem = f"{name} must be" if name in given else f"missing {name} parameter. Give"
        wanted = kind.model_fields[name].description
        raise InputError(f"Invalid request: {problem} {wanted}.") from None
    if isinstance(checked, Texts) and sum(map(len, checked.texts)) > MAX_CHARACTERS:
        raise _too_large(MAX_CHARACTERS, "characters")
    return checked


def _from_form(text: str) -> dict[str, Any]:
    """Starlette would garble letters that are sent as they are, as `curl -d q=Grüße` does."""
    return _grouped(parse_qsl(text, keep_blank_values=True, errors="strict"))


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    lists = dict[str, list[Any]]()
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in lists.items()}


def _too_large(limit: int, unit: str) -> HTTPException:
    return HTTPException(413, f"The request has more than {limit:,} {unit}, which is the limit.")
