"""`mtrain export`: writes a folder atomically, and never replaces a user's files."""

import json
import logging
import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from mtrain.engines.ct2_conversion import convert
from mtrain.engines.finding import FoundModel
from mtrain.errors import InputError, missing_extra
from mtrain.files import PathLike, file_hash, write_bytes, write_json
from mtrain.filesystem import is_read_only, recover_folder, replace_folder, temporary_path
from mtrain.pretrained.folder import require_transformers
from mtrain.storage import cards
from mtrain.storage.readmes import README, is_generated, write_readme
from mtrain.storage.word_tables import read_checked

log = logging.getLogger(__name__)

FORMATS = ("ctranslate2", "transformers")
WRITTEN = "mtrain-files.json"  # in a folder for transformers: the SHA-256 of each other file


def export(
    ckpt: PathLike,
    output: PathLike,
    *,
    int8: bool = False,
    format: str = "ctranslate2",
    source_lang: str | None = None,
    target_lang: str | None = None,
    with_memory: bool = False,
) -> Path:
    """Write a model and its tokenizer for CTranslate2 or transformers, and return that folder.

    The languages choose the default direction of a model that has several. A model's memory is
    its training pairs as text, so an export gets it only `with_memory`.
    """
    ckpt, output, format = Path(ckpt), Path(output), format.lower()
    if format not in FORMATS:
        raise InputError(f"--format: should be {' or '.join(FORMATS)}, not {format!r}.")
    if format == "transformers" and (int8 or with_memory):
        idle = "--int8" if int8 else "--with-memory"
        raise InputError(f"{idle} is for CTranslate2. Leave it out, or leave out --format.")
    if cards.is_export(ckpt):
        raise InputError(f"{ckpt} is exported already. Give the run or model folder.")
    model = _with_history(FoundModel.find(ckpt))
    if source_lang or target_lang:
        model = replace(model, card=model.card.towards(source_lang, target_lang, ckpt))
    check_exportable(ckpt, model.card, format)
    if with_memory and not model.card.own_memory:
        raise InputError(
            f"--with-memory: {ckpt} has no memory, as it was trained without data.fuzzy_matches. "
            "Leave it out."
        )
    target = output.resolve()  # through a symbolic link, not over it
    recover_folder(target)
    _check_is_free(output)
    with ExitStack() as cleanup:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            new = cleanup.enter_context(temporary_path(target.parent))
        except (FileExistsError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"Cannot write {output}: {error.strerror}. Name another folder."
            ) from None
        new.mkdir()
        _write_model(model, new, int8, format, with_memory)
        write_readme(new, model.card, format, int8)
        if format == "transformers":
            write_json(new / WRITTEN, {x.name: file_hash(x) for x in sorted(new.iterdir())})
        _check_is_free(output)  # again, since converting takes time
        replace_folder(new, target)
    if model.card.own_memory and not with_memory and format == "ctranslate2":
        log.warning(
            "The export has no memory, so it finds matches only in a --memory. --with-memory adds "
            "the training pairs, which anyone who gets the export can then read."
        )
    return output


def check_exportable(ckpt: Path, card: cards.ModelCard, format: str = "ctranslate2") -> None:
    if format == "transformers" and not card.origin:
        raise InputError(
            f"{ckpt} was trained from scratch, and transformers has no class for it. Leave out "
            "--format: only a pretrained model can be handed back."
        )
    for key in ("encoder_attention", "decoder_attention"):
        if getattr(card.model, key):
            raise InputError(
                f"{ckpt} has a sparse attention pattern (model.{key}), which "
                f"{'transformers' if format == 'transformers' else 'CTranslate2'} can't express. "
                "Use the torch engine, or a model with full attention."
            )
    if format == "transformers":
        require_transformers()
    elif not find_spec("ctranslate2"):
        raise missing_extra("CTranslate2 is not installed.", "export")


def _write_model(
    model: FoundModel, empty: Path, int8: bool, format: str, with_memory: bool
) -> None:
    loaded = model.load()
    loaded = loaded._replace(
        card=model.card if with_memory else model.card.without_memory(),
        tokenizer=loaded.tokenizer.with_prompts(model.card.prompts),
        memory=loaded.memory if with_memory else None,
    )
    if format == "transformers":
        from mtrain.pretrained import saving

        return saving.convert(loaded, empty)
    converted = convert(loaded.card, loaded.tokenizer, loaded.arrays(), int8)
    files = converted.files | loaded.text_files
    if model.card.word_tables_xxh3:
        files[cards.WORD_TABLES] = read_checked(model.folder, model.card)
    for name, content in files.items():
        write_bytes(empty / name, content)
    cards.write_export_card(empty, converted.card)


def _with_history(model: FoundModel) -> FoundModel:
    """If the card has none, the run around the model may still know its sizes and its scores."""
    from mtrain.storage.runs import RunFolder  # late: translating needs none of it

    run = RunFolder.around(model.folder)
    if not model.card.history and run.model.resolve() == model.folder.resolve():
        with suppress(InputError):  # its run.json is another program's
            return replace(model, card=model.card.with_history(run.completed_history(None)))
    return model


def _check_is_free(output: Path) -> None:
    """Only an empty folder or an earlier export is replaced."""
    if not output.exists():
        return
    remedy = "Name a new or empty folder, or an earlier export."
    if not output.is_dir():
        raise InputError(f"--output {output} is a file. {remedy}")
    # Before Python 3.12, Windows has no `Path.is_mount`.
    if output.samefile(Path.cwd()) or os.path.ismount(output.resolve()):
        raise InputError(f"--output {output} can't be replaced. Name a new folder inside it.")
    ours = _exported_files(output)
    for path in sorted(output.iterdir()):
        if path.name not in ours or not path.is_file():
            raise InputError(f"--output {output} holds {path.name}, which would be lost. {remedy}")
    if protected := next(filter(is_read_only, [output, *output.iterdir()]), None):
        raise InputError(f"Cannot write {protected}: it is read-only. Name another folder.")


def _exported_files(folder: Path) -> list[str]:
    """A model card that the user has edited is no longer one of them."""
    with suppress(InputError):  # it has no export.json, or another program's
        absent = cards.read_export_card(folder).model.absent_files
        names = [name for name in cards.EXPORT_FILES if name not in absent]
        return [*names, README] if is_generated(folder / README) else names
    with suppress(OSError, ValueError, TypeError):
        written = dict(json.loads((folder / WRITTEN).read_bytes()))
        files = filter(Path.is_file, folder.iterdir())
        return [WRITTEN, *(x.name for x in files if written.get(x.name) == file_hash(x))]
    return []
