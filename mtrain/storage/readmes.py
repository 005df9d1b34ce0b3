"""The README.md of a model or an export: its card, written for people.

It ends with a checksum of its own text. So mtrain can tell it from one that a user wrote or edited,
wherever the folder has been copied to.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from xxhash import xxh3_64_hexdigest

from mtrain.errors import some_of
from mtrain.files import write_bytes
from mtrain.filesystem import is_read_only
from mtrain.languages import UNDETERMINED, LanguagePair, base_language, english_name
from mtrain.storage import cards
from mtrain.storage.histories import History
from mtrain.text.markdown import escape_markdown
from mtrain.text.pretrained_tokenizer import prompt_text
from mtrain.version import __version__

if TYPE_CHECKING:
    from jinja2 import Template

README = "README.md"
NAMES = (README, "README.mtrain.md")  # the second is used if the first is the user's
MAX_BYTES = 1_000_000  # a larger file is not ours
MAX_LANGUAGES = 12  # that are listed

_SEAL = "\n<!-- mtrain keeps this file up to date, unless you edit it. Checksum: "
_SPLITS = {
    "train": "training pairs",
    "synthetic": "pairs that another model has translated",
    "text": "sentences in one language",
    "round": "pairs that the model itself has translated, round",
    "valid": "validation pairs",
    "test": "test pairs",
}


def write_readme(
    folder: Path, card: cards.ModelCard, library: str = "mtrain", int8: bool = False
) -> Path | None:
    """Describe a folder whose other files are written. Return the file, if a name was free.

    `library` is what the folder is made for: mtrain, ctranslate2 or transformers.
    """
    paths = [folder / name for name in NAMES]
    free = next((x for x in paths if is_generated(x) or not (x.exists() or x.is_symlink())), None)
    if free:
        write_bytes(free, _sealed(_describe(folder, card, library, int8)).encode())
    remove_readme(folder, keep=free)
    return free


def remove_readme(folder: Path, keep: Path | None = None) -> None:
    for path in (folder / name for name in NAMES):
        if path != keep and is_generated(path):
            path.unlink()


def is_generated(path: Path) -> bool:
    """Whether mtrain wrote this file, and nobody has edited or protected it since."""
    with suppress(OSError, UnicodeError):
        is_plain = path.is_file() and not path.is_symlink() and not is_read_only(path)
        if is_plain and path.stat().st_size <= MAX_BYTES:
            text = path.read_text("utf-8")  # git may have changed its line ends
            return text == _sealed(text.rpartition(_SEAL)[0])
    return False


def _sealed(text: str) -> str:
    return f"{text}{_SEAL}{xxh3_64_hexdigest(text.encode())} -->\n"


def _describe(folder: Path, card: cards.ModelCard, library: str, int8: bool) -> str:
    history, directions = card.history or History(), card.directions
    scores = [(name, x) for each in history.scores for name, x in each.by_metric.items()]
    prompt = "" if card.prompt_table.tags_both_sides else prompt_text(card.prompts.source)
    return _template().render(
        header=_header(card, library),
        card=card,
        history=history,
        library=library,
        int8=int8,
        version=__version__,
        has_default=UNDETERMINED not in card.languages and card.translates(card.languages),
        learned=[each for each in directions.learned if each.training_pairs or each.estimate],
        any_has=lambda key: any(getattr(each, key) for each in directions.learned),
        sources=_some_languages(directions.table.sources),
        targets=_some_languages(directions.table.targets),
        sizes=[(_describe_split(name), size) for name, size in history.sizes],
        signatures=dict.fromkeys((name, x.signature) for name, x in scores if x.signature),
        files={name for name in cards.MODEL_FILES if (folder / name).is_file()},
        prompt=json.dumps(prompt, ensure_ascii=False) if prompt else "",
    )


def _header(card: cards.ModelCard, library: str) -> str:
    """The YAML at the top, which the Hugging Face hub reads."""
    origin, codes = card.origin, (x for each in card.directions.learned for x in each.languages)
    fields = {
        "library_name": library,
        "pipeline_tag": "translation",
        "language": list(dict.fromkeys(base_language(x) for x in codes if x != UNDETERMINED)),
        "license": origin and origin.license,
        "base_model": origin and origin.revision and origin.name,  # the hub wants one of its own
    }
    return yaml.safe_dump({key: x for key, x in fields.items() if x}, sort_keys=False)


def _describe_split(name: str) -> str:
    """A name is as in data.json: `train`, `valid.hsb.de` or `round 2`."""
    kind, *languages = name.split(".")
    kind, _, number = kind.partition(" ")
    direction = f" from {' to '.join(languages)}" if languages else ""
    return f"{_SPLITS.get(kind, kind)} {number}".rstrip() + direction


def _language(code: str) -> str:
    if code == UNDETERMINED:
        return "a language that its files don't name"
    return f"{name} ({code})" if (name := english_name(code)) else code


def _direction(languages: LanguagePair) -> str:
    return " to ".join(map(_language, languages))


def _some_languages(codes: list[str]) -> str:
    return some_of(list(map(_language, codes)), MAX_LANGUAGES)


def _one_line(value: object) -> str:
    return "".join(each if each.isprintable() else " " for each in str(value))


@cache
def _template() -> "Template":
    """Each value is shown as text, unless it is marked as `safe` or as `code`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # late: translating needs none
    from markupsafe import Markup

    environment = Environment(
        loader=PackageLoader("mtrain.storage", "."),
        finalize=lambda x: x if isinstance(x, Markup) else escape_markdown(_one_line(x)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "code": lambda text: Markup(f"`{_one_line(text).replace('`', ' ')}`"),
        "count": "{:,}".format,
        "direction": _direction,
    }
    return environment.get_template("readme.md.jinja")
