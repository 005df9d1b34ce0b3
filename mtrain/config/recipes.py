"""The commented configs that ship with mtrain."""

from pathlib import Path

from mtrain.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package, a checkout beside it.
_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def recipe_text(name: str) -> str:
    stem = name.lower().removesuffix(".yaml")
    if stem not in recipe_names():
        raise InputError(f"There is no recipe {name}. Choose from {', '.join(recipe_names())}.")
    return (_FOLDER / f"{stem}.yaml").read_text("utf-8")
