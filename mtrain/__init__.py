"""Train, run and evaluate machine-translation models.

The names in `__all__` are the public API. The modules below this one are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtrain.errors import InputError, MtrainError, RunError
from mtrain.version import __version__ as __version__

if TYPE_CHECKING:
    from mtrain.api.align import align
    from mtrain.api.evaluate import evaluate
    from mtrain.api.train import train
    from mtrain.api.translator import Translator
    from mtrain.engines.export import export

__all__ = [
    "InputError",
    "MtrainError",
    "RunError",
    "Translator",
    "align",
    "evaluate",
    "export",
    "train",
]

# Imported at first use, so that `import mtrain` does not wait for torch.
_HOMES = {
    "Translator": "mtrain.api.translator",
    "align": "mtrain.api.align",
    "evaluate": "mtrain.api.evaluate",
    "export": "mtrain.engines.export",
    "train": "mtrain.api.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mtrain' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
