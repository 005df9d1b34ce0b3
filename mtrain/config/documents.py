"""Reading YAML without its guesses: scalars stay strings, and every key knows its line."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from mtrain.errors import InputError

MAX_DEPTH = 20
MAX_VALUES = 100_000  # counted after aliases are expanded

KeyPath = tuple[str, ...]


@dataclass
class Document:
    """The value of a YAML text, and the line on which each of its keys stands."""

    name: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, name: str) -> "Document":
        document = cls(name)
        try:
            root = yaml.compose(text, Loader=yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = ", ".join(part for part in (error.context, error.problem) if part)
            raise InputError(
                f"{name}, line {line}: not valid YAML ({problem}). Indent with spaces, and put "
                "single quotes around a value that holds `: ` or starts with a sign."
            ) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise InputError(f"{name}, line {line}: remove the control character.") from None
        except RecursionError:
            raise document._too_large() from None
        document.value = document._convert(root, ()) if root else None
        return document

    def _convert(self, node: yaml.Node, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH or len(self.lines) > MAX_VALUES:
            raise self._too_large()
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

    def _too_large(self) -> InputError:
        return InputError(
            f"{self.name}: more than {MAX_DEPTH} levels of nesting or {MAX_VALUES:,} values. "
            "Check that it is a config."
        )
