"""The types of config values. Every YAML scalar arrives here as a string."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

HUB_PREFIX = "hf:"  # of a model on the Hugging Face hub

_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}([.,'’\s]\d{3})+")
_IN_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # other surrogates stand for bytes


class Section(BaseModel):
    """A section of the config. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, value: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in value if isinstance(value, dict) else ():
            if key not in known:
                nearest = cls._sections_with(key) or get_close_matches(str(key).lower(), known, n=1)
                advice = (
                    f"Did you mean {nearest[0]}?"
                    if nearest
                    else f"The keys here are {', '.join(known)}."
                )
                raise PydanticCustomError(
                    "unknown_key", "unknown key. {advice}", {"key": key, "advice": advice}
                )
        return value

    @classmethod
    def _sections_with(cls, key: str) -> list[str]:
        """The subsections that have this key. For `max_steps`, that gives `train.max_steps`."""
        return [
            f"{name}.{key}"
            for name, field in cls.model_fields.items()
            if key in getattr(field.annotation, "model_fields", ())
        ]


def _ungrouped(value: object) -> object:
    """Refuse 4.000, which is four in English and four thousand in German."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        digits = re.sub(r"\D", "", value)
        raise ValueError(f"{value} is ambiguous; write a whole number with digits only: {digits}")
    return value


def _whole_number(value: object) -> object:
    """Accept 1e5 for 100000. Do not accept True for 1."""
    if isinstance(value, str) and "e" in value.lower():
        with suppress(ValueError):
            return float(value)
    return str(value) if isinstance(value, bool) else value


def _language(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,34}", code):  # it is used as a file extension
        raise ValueError(f"{code!r} is not a language code; write one like en, de or zh-CN")
    return code


def _location(value: object) -> object:
    if isinstance(value, str) and (not value.strip() or _IN_NO_PATH.search(value)):
        raise ValueError(f"{value!r} is not a path; name a file or folder")
    if isinstance(value, str | Path):
        with suppress(RuntimeError):  # no such user, so the tilde is part of a name
            return Path(value).expanduser()
    return value


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Whole = Annotated[int, BeforeValidator(_whole_number), BeforeValidator(_ungrouped)]
Count = Annotated[Whole, Field(ge=1, le=10**12)]
Seed = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_ungrouped)]
Positive = Annotated[float, Field(gt=0)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Language = Annotated[str, AfterValidator(_language)]
Location = Annotated[Path, BeforeValidator(_location)]


def as_list(value: object) -> object:
    """Let one value stand for a list of it, and null for an empty one."""
    is_many = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return value if is_many else [] if value is None else [value]


def is_on_hub(model: Path) -> bool:
    return str(model).startswith(HUB_PREFIX)


def option(default: Any, description: str, metavar: str | None = None) -> Any:
    """A field that is also a flag of the command line, with its help."""
    return Field(default, description=description, title=metavar)
