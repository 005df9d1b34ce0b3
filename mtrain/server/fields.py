"""Reading a request's fields, from JSON, a form or the query, and checking them."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from mtrain.errors import InputError

MAX_CHARACTERS = 100_000  # of all texts in one request
MAX_TEXTS = 5000
MAX_ALTERNATIVES = 10
MAX_BYTES = 2_000_000  # enough for those characters in any form
MAX_FILE_BYTES = 50_000_000
SILENT_SECONDS = 30  # a caller may pause for so long while it sends

Code = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64)]
Kind = TypeVar("Kind", bound=BaseModel)


class Texts(BaseModel):
    """Each description ends the sentence "... must be"."""

    q: str | list[str] = Field(description="a text, or a list of texts")

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class Languages(BaseModel):
    source: Code = Field(description="a language code, or auto")
    target: Code = Field(description="a language code")


class TextRequest(Languages, Texts):
    format: Literal["text", "html"] = Field("text", description="text or html")
    alternatives: int = Field(
        0, ge=0, le=MAX_ALTERNATIVES, description=f"a number from 0 to {MAX_ALTERNATIVES}"
    )


class FileRequest(Languages, arbitrary_types_allowed=True):
    file: UploadFile = Field(description="a file, sent as multipart/form-data")
    progress: Code | None = Field(None, description="a text of at most 64 characters")


async def read_fields(request: Request, max_bytes: int, uploads: AsyncExitStack) -> dict[str, Any]:
    """The body's fields win over the query's. A field that is repeated becomes a list.

    An uploaded file is deleted when `uploads` closes.
    """
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    limited = _limited(request, max_bytes)
    try:
        fields = _from_form(request.scope["query_string"].decode())
        if kind == "multipart/form-data":
            form = await uploads.enter_async_context(
                limited.form(max_files=1, max_fields=MAX_TEXTS)
            )
            return fields | _grouped(form.multi_items())
        body = (await limited.body()).decode("UTF-8-sig")
        if kind == "application/x-www-form-urlencoded" and not body.startswith("{"):
            return fields | _from_form(body)
        parsed = from_json(body or "{}")
    except UnicodeDecodeError:
        raise InputError("Invalid request: its text is not UTF-8.") from None
    except ValueError as error:
        raise InputError(f"Invalid request: it is not valid JSON ({error}).") from None
    if not isinstance(parsed, dict):
        raise InputError('Invalid request: its JSON must be an object, such as {"q": "Hello"}.')
    return fields | parsed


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


def _limited(request: Request, max_bytes: int) -> Request:
    """The same request, which fails as soon as its body is known to be too large, or stalls."""
    size = 0

    async def receive() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, f"Nothing has arrived for {SILENT_SECONDS} seconds.") from None
        size += len(message.get("body", b""))
        if size > max_bytes:
            raise _too_large(max_bytes, "bytes")
        return message

    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise _too_large(max_bytes, "bytes")
    return Request(request.scope, receive)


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
