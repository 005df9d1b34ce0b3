"""Downloading a model from the Hugging Face hub, or finding its copy in the cache."""

import errno
import logging
import re
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from mtrain.config.values import HUB_PREFIX
from mtrain.errors import InputError
from mtrain.network import why_unreachable

log = logging.getLogger(__name__)

# No Python file is ever fetched. The weights come only once the rest has been checked.
SMALL_FILES = ["*config.json", "*vocab.json", "*tokens*.json", "tokenizer.json", "README.md"]
SMALL_FILES += ["*.spm", "*.model"]
WEIGHT_FILES = {
    "model.safetensors": ["model*.safetensors", "model.safetensors.index.json"],
    "pytorch_model.bin": ["pytorch_model*.bin", "pytorch_model.bin.index.json"],
}
_NAME = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w./-]*))?", re.ASCII)


@dataclass(frozen=True)
class Snapshot:
    """One commit of a model on the hub, and its folder in the cache."""

    name: str
    folder: Path
    outage: str | None  # why the hub can't be asked

    @classmethod
    def fetch(cls, ckpt: Path) -> "Snapshot":
        """Everything but the weights of `hf:ORG/NAME` or `hf:ORG/NAME@REVISION`."""
        from huggingface_hub import constants

        if not (found := _NAME.fullmatch(ckpt.as_posix().removeprefix(HUB_PREFIX))):
            raise InputError(f"{ckpt} names no model. Write hf:ORG/NAME or hf:ORG/NAME@REVISION.")
        name, revision = found.groups()
        outage: str | None = "HF_HUB_OFFLINE is set"
        if not constants.HF_HUB_OFFLINE:
            outage = why_unreachable(constants.ENDPOINT, f"{name}/resolve/main/config.json")
        folder = _download(name, revision, SMALL_FILES, outage)
        if outage and not constants.HF_HUB_OFFLINE:
            log.warning(f"{outage}, so the cached copy of {name} is used ({folder.name[:7]}).")
        return cls(name, folder, outage)

    @property
    def commit(self) -> str:
        return self.folder.name

    def fetch_weights(self) -> None:
        """Safetensors if the model has them, or else torch's files."""
        for single, patterns in WEIGHT_FILES.items():
            if not self.outage and not (self.folder / single).exists():
                _download(self.name, self.commit, patterns, None, sys.stderr.isatty())
            if any(self.folder.glob(f"{single}*")):
                return
        if self.outage:
            raise _not_cached(self.name, self.outage)


def _download(
    name: str, revision: str | None, patterns: list[str], outage: str | None, show: bool = False
) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    files = {"allow_patterns": patterns, "ignore_patterns": "*/*", "local_files_only": bool(outage)}
    try:
        with nullcontext() if show else disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, **files))  # type: ignore[call-overload]
    except Exception as failure:  # the library's HTTP client differs between its versions
        if getattr(failure, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        is_wrapped = isinstance(failure, errors.LocalEntryNotFoundError)
        error = (is_wrapped and failure.__cause__) or failure
    status = getattr(getattr(error, "response", None), "status_code", None)
    sign_in = "sign in with `hf auth login` or HF_TOKEN"
    if outage:
        raise _not_cached(name, outage)
    if isinstance(error, errors.GatedRepoError):
        problem = f"is gated. Accept its terms on its page on the hub, and {sign_in}"
    elif isinstance(error, errors.RevisionNotFoundError) or (status == 404 and revision):
        problem = f"has no revision {revision}. Give a branch, a tag or a commit"
    elif (
        isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
        or status == 404
    ):
        problem = f"is not on the hub. Check its name. If it is private, {sign_in}"
    elif status in (401, 403):
        problem = f"is refused by the hub (error {status}). Check its name, and {sign_in}"
    else:
        cause = " ".join(str(error).split()).rstrip(".")
        problem = f"could not be downloaded ({cause}). Check the network, and try again"
    raise InputError(f"hf:{name} {problem}.")


def _not_cached(name: str, outage: str) -> InputError:
    return InputError(
        f"hf:{name} is not in the cache, and {outage}. Check the network, or download the model "
        "elsewhere and give its folder."
    )
