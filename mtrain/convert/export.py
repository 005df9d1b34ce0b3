"""`mtrain export`: writes a folder atomically, and never replaces a user's files."""

import os
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from mtrain.errors import InputError
from mtrain.files import PathLike
from mtrain.filesystem import is_read_only, recover_folder, replace_folder, temporary_path
from mtrain.storage import cards


def export(ckpt: PathLike, output: PathLike, *, int8: bool = False) -> Path:
    """Write a model as a CTranslate2 folder with its tokenizer, and return that folder."""
    ckpt, output = Path(ckpt), Path(output)
    if cards.is_export(ckpt):
        raise InputError(f"{ckpt} is exported already. Give the run or model folder.")
    folder = cards.find_model(ckpt)
    check_exportable(ckpt, cards.read_card(folder))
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
        convert_folder(folder, new, int8)
        _check_is_free(output)  # again, since converting takes time
        replace_folder(new, target)
    return output


def check_exportable(ckpt: Path, card: cards.ModelCard) -> None:
    for key in ("encoder_attention", "decoder_attention"):
        if getattr(card.model, key):
            raise InputError(
                f"{ckpt} has a sparse attention pattern (model.{key}), which CTranslate2 can't "
                "express. Use the torch engine, or a model with full attention."
            )
    if not find_spec("ctranslate2"):
        raise InputError(
            'CTranslate2 is not installed. Install it with `pip install ".[export]"` in a clone of '
            "mtrain."
        )


def convert_folder(model_folder: Path, empty_folder: Path, int8: bool) -> None:
    import torch  # late, after the checks

    from mtrain.convert.ct2 import convert
    from mtrain.storage.models import load_model

    convert(load_model(model_folder, torch.device("cpu")), empty_folder, int8)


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
    try:
        ours = cards.EXPORT_FILES if cards.read_export_card(output) else ()
    except InputError:  # it has no export.json, or another program's
        ours = ()
    for path in sorted(output.iterdir()):
        if path.name not in ours or not path.is_file():
            raise InputError(f"--output {output} holds {path.name}, which would be lost. {remedy}")
    if protected := next(filter(is_read_only, [output, *output.iterdir()]), None):
        raise InputError(f"Cannot write {protected}: it is read-only. Name another folder.")
