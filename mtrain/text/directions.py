"""Names that other modules still import from here."""

from pydantic import BaseModel

from mtrain.languages import UNDETERMINED as UNDETERMINED
from mtrain.text.prompts import PromptTable
from mtrain.text.tags import Family
from mtrain.text.tokenizer import Prompts


class Origin(BaseModel, frozen=True):
    """The pretrained model that a model is, or was fine-tuned from."""

    name: str
    revision: str | None = None  # a commit on the hub
    license: str | None = None
    family: Family
    _table: PromptTable = PromptTable()

    def describe_license(self) -> str:
        if not self.license:
            return "not stated in its files"
        return self.license + ", which forbids commercial use" * ("-nc" in self.license)

    @property
    def has_tags(self) -> bool:
        return self._table.has_tags

    def prompts(self, source: str, target: str) -> Prompts | None:
        return self._table.prompts(source, target)
