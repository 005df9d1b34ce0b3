"""`mtrain export`: writes a folder atomically, and never replaces a user's files."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from mtrain.errors import InputError
from mtrain.files import PathLike
from mtrain.storage import cards


def export(ckpt: PathLike, output: PathLike, *, int8: bool = False) -> Path:
    """Write a model as a CTranslate2 folder with its tokenizer, and return that folder."""
    ckpt, output = Path(ckpt), Path(output)
    if cards.is_export(ckpt):
        raise InputError(f"{ckpt} is exported already. Give the run or model folder.")
    folder = cards.find_model(ckpt)
    check_exportable(ckpt, cards.read_card(folder))
    _check_is_free(output)
    target = output.resolve()  # through a symbolic link, not over it
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent)
    except (FileExistsError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot write {output}: {error.strerror}. Name another folder.") from None
    with scratch:
        new, old = Path(scratch.name, "new"), Path(scratch.name, "old")
        new.mkdir()
        convert_folder(folder, new, int8)
        _check_is_free(output)  # again, since converting takes time
        try:
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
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
    if output.samefile(Path.cwd()) or output.resolve().is_mount():
        raise InputError(f"--output {output} can't be replaced. Name a new folder inside it.")
    try:
        ours = cards.EXPORT_FILES if cards.read_export_card(output) else ()
    except InputError:  # it has no export.json, or another program's
        ours = ()
    for path in sorted(output.iterdir()):
        if path.name not in ours or not path.is_file():
            raise InputError(f"--output {output} holds {path.name}, which would be lost. {remedy}")
