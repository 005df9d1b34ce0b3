"""How the two sides of a direction are written. Training measures it, and the model stores it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from pydantic import BaseModel

from mtrain.text.writing import Writing

Languages = tuple[str | None, str]


class Profile(BaseModel, frozen=True, extra="forbid"):
    source: Writing
    target: Writing

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], languages: Languages) -> Self:
        return cls(
            source=Writing.learn([source for source, _ in pairs], languages[0]),
            target=Writing.learn([target for _, target in pairs], languages[1]),
        )

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, languages: Languages) -> Self:
        """For a model whose corpus is not known."""
        return cls(source=Writing.of(languages[0]), target=Writing.of(languages[1]))
