"""Loads a config: reads the YAML file and the files it extends, applies overrides, and validates.

It also finds the recipes, which are the example configs that `mtrain init` prints.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from mtrain.config.schema import HAS_PRESET, CleanConfig, Config
from mtrain.config.values import Section
from mtrain.errors import InputError
from mtrain.files import NotText, file_bytes, line_chunks, read_at_most

MAX_CONFIG_BYTES = 1_000_000
MAX_EXTENDS = 20
MAX_DEPTH = 20
MAX_VALUES = 100_000  # counted after aliases are expanded

# These sections are merged key by key. Any other value, such as a corpus, is replaced completely.
SECTIONS = {("data",), ("data", "clean"), ("tokenizer",), ("model",), ("train",), ("decode",)}

# The recipes are inside the package in a wheel, and next to it in a git clone.
_PACKAGE = Path(__file__).parents[1]
_RECIPES = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

KeyPath = tuple[str, ...]  # ("train", "max_steps") for train.max_steps
SectionType = TypeVar("SectionType", bound=Section)


class _BoundedLoader(yaml.SafeLoader):
    """Stops at a limit while the text is parsed."""

    def __init__(self, text: str, too_large: InputError) -> None:
        super().__init__(text)
        self._too_large, self._depth, self._nodes = too_large, 0, 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._depth, self._nodes = self._depth + 1, self._nodes + 1
        if self._depth > MAX_DEPTH + 1 or self._nodes > 2 * MAX_VALUES:  # keys are nodes too
            raise self._too_large
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


@dataclass
class YamlDocument:
    """The value of a YAML text, and the line number of each key."""

    name: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    characters: int = 0  # in the values, after aliases are expanded

    @classmethod
    def parse(cls, text: str, name: str) -> "YamlDocument":
        document = cls(name)
        if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
            line = text.count("\n", 0, control.start()) + 1
            raise InputError(f"{name}, line {line}: remove the control character.")
        try:
            root = _BoundedLoader(text, document._too_large_error()).get_single_node()
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = ", ".join(part for part in (error.context, error.problem) if part)
            raise InputError(
                f"{name}, line {line}: not valid YAML ({problem}). Indent with spaces, and put "
                "single quotes around a value that holds `: ` or starts with a symbol."
            ) from None
        document.value = document._convert(root, ()) if root else None
        return document

    def _convert(self, node: yaml.Node, path: KeyPath) -> Any:
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        is_large = len(self.lines) > MAX_VALUES or self.characters > MAX_CONFIG_BYTES
        if is_large or len(path) > MAX_DEPTH:
            raise self._too_large_error()
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._child(path, str(at), item, item) for at, item in enumerate(node.value)]
        return {key.value: self._child(path, key.value, key, item) for key, item in node.value}

    def _child(self, path: KeyPath, key: object, start: yaml.Node, item: yaml.Node) -> Any:
        line = start.start_mark.line + 1
        if not isinstance(key, str):
            raise InputError(f"{self.name}, line {line}: a key must be a plain word.")
        if first := self.lines.get((*path, key)):
            raise InputError(
                f"{self.name}, line {line}: {key} is already set on line {first}. Merge the two."
            )
        self.lines[(*path, key)] = line
        return self._convert(item, (*path, key))

    def _too_large_error(self) -> InputError:
        return InputError(
            f"{self.name}: more than {MAX_DEPTH} levels of nesting, {MAX_VALUES:,} values or "
            f"{MAX_CONFIG_BYTES:,} characters. Check that it is a config."
        )


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config file. `overrides` maps dotted keys, such as `train.max_steps`, to values."""
    documents = _read_chain(path)
    tree: dict[str, Any] = {}
    for document in documents:
        tree = _merge(tree, document.value)
    overridden = {tuple(key.split(".")): value for key, value in (overrides or {}).items()}
    for keys, value in overridden.items():
        tree = _override(tree, keys, value)
    if tree.get("output_dir") is None:
        tree["output_dir"] = Path("runs", path.stem)

    def place_of(keys: KeyPath) -> str:
        name = ".".join(keys)
        if any(keys[: len(other)] == other or other[: len(keys)] == keys for other in overridden):
            return f"{path} with --set: {name}"
        for document in reversed(documents):
            if keys in document.lines:
                return f"{document.name}, line {document.lines[keys]}: {name}"
        return f"{path}: {name}"

    return validate(Config, tree, place_of)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Overrides from the KEY=VALUE arguments of `--set`."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in train.max_minutes=2.")
        overrides.pop(key.strip(), None)  # a repeated key is applied at its last position
        overrides[key.strip()] = YamlDocument.parse(text, f"--set {key}").value
    return overrides


def flag(name: str) -> str:
    """The command-line option for a key: `--max-length` for `max_length`."""
    return "--" + name.replace("_", "-")


def with_options(section: SectionType, **options: object) -> SectionType:
    """A validated copy of a section. Each option that is not None replaces the section's value."""
    given = {key: value for key, value in options.items() if value is not None}
    return validate(type(section), dict(section) | given, lambda keys: flag(keys[0]))


def dump_config(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def read_document(path: Path) -> YamlDocument:
    document = YamlDocument.parse(_read_text(path), str(path))
    if not isinstance(document.value, dict):
        raise InputError(
            f"{path} has no `key: value` lines. Check that it is the right file; `mtrain init` "
            "prints a training config."
        )
    return document


def validate(
    schema: type[SectionType], tree: dict[str, Any], place_of: Callable[[KeyPath], str]
) -> SectionType:
    """Check values against a schema. For an error, `place_of` says where a key was written."""
    try:
        return schema.model_validate(tree, context=HAS_PRESET if tree.get("preset") else None)
    except ValidationError as failure:
        error = failure.errors()[0]
    keys = _keys_as_written(error["loc"], tree)
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    match error["type"]:
        case "unknown_key":
            raise InputError(f"{place_of((*keys, error['ctx']['key']))}: {problem}")
        case "missing" if isinstance(error["loc"][-1], str):
            keys, problem = (*keys, error["loc"][-1]), "this key is required; add it"
        case "missing" | "too_long":
            problem = "give two values, for the source and the target"
        case "model_type":
            problem = "should be a section of indented `key: value` lines"
        case "path_type":
            problem = "should be a path"
        case "string_pattern_mismatch":
            problem = f"should be auto, cpu, cuda, cuda:N or mps, not {error['input']!r}"
        case kind if kind not in ("value_error", "corpus"):
            shown = "null" if error["input"] is None else repr(error["input"])[:80]
            problem = f"{problem.split(', unable to')[0].split(', got ')[0]}, not {shown}"
    raise InputError(f"{place_of(keys)}: {problem}.")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.yaml"))


def recipe_text(name: str) -> str:
    stem = name.lower().removesuffix(".yaml")
    if stem not in recipe_names():
        raise InputError(f"There is no recipe {name}. Choose from {', '.join(recipe_names())}.")
    return (_RECIPES / f"{stem}.yaml").read_text("utf-8")


def _read_text(path: Path) -> str:
    too_large = InputError(f"{path}: over {MAX_CONFIG_BYTES:,} bytes. Check that it is a config.")
    content = read_at_most(file_bytes(path), MAX_CONFIG_BYTES, too_large)
    try:
        return "\n".join(chain.from_iterable(line_chunks(BytesIO(content), str(path))))
    except NotText as error:
        raise NotText(
            f"{error} PowerShell 5's `>` writes UTF-16, so use `mtrain init --output FILE` there."
        ) from None


def _read_chain(path: Path) -> list[YamlDocument]:
    """The file and all the files that it extends. The file itself comes last."""
    documents = [read_document(path)]
    while (parent := documents[0].value.pop("extends", None)) is not None:
        place = f"{path}, line {documents[0].lines['extends',]}: extends"
        if not isinstance(parent, str):
            raise InputError(f"{place}: name one file.")
        if len(documents) > MAX_EXTENDS:
            raise InputError(
                f"{place}: the files extend each other in a circle, or more than {MAX_EXTENDS} "
                "deep. Remove this line."
            )
        path = path.parent / parent
        if not path.exists():
            advice = "The path starts at the folder of the file that names it."
            if path.stem in recipe_names():
                advice = f"`mtrain init {path.stem} --output {path}` writes it."
            raise InputError(f"{place}: there is no {path}. {advice}")
        documents.insert(0, read_document(path))
        documents[0].value.pop("output_dir", None)  # two configs must not share one run folder
    return documents


def _merge(base: dict[str, Any], changes: dict[str, Any], path: KeyPath = ()) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if (*path, key) in SECTIONS and (value is None or isinstance(value, dict)):
            value = _merge(_as_mapping(base.get(key), (*path, key)), value or {}, (*path, key))
        merged[key] = value
    return merged


def _override(tree: dict[str, Any], keys: KeyPath, value: Any, path: KeyPath = ()) -> Any:
    key, *deeper = keys
    if not deeper:
        return _merge(tree, {key: value}, path)
    inner = _as_mapping(tree.get(key), (*path, key))
    return tree | {key: _override(inner, tuple(deeper), value, (*path, key))}


def _as_mapping(value: Any, path: KeyPath) -> dict[str, Any]:
    if path == ("data", "clean"):
        value = CleanConfig.expand(value)
    return value if isinstance(value, dict) else {}


def _keys_as_written(location: tuple[str | int, ...], tree: Any) -> KeyPath:
    """The keys that the user wrote in an error's location, without those that pydantic adds."""
    keys = []
    for step in location:
        if isinstance(tree, list | tuple):
            tree = dict(enumerate(tree))
        if isinstance(tree, dict) and step in tree:
            keys.append(str(step))
            tree = tree[step]
    return tuple(keys)
