"""The options that `translate` and `evaluate` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand


class OrderedCommand(TyperCommand):
    """Notes in `context.meta["order"]` the order of the options, which Typer groups by name."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["order"] = [parameter.name for parameter in given]
        return super().parse_args(ctx, args)


Beam = Annotated[
    int | None,
    Option(metavar="N", help="Hypotheses kept; 1 is greedy. Default: the model's, usually 5."),
]
BatchSize = Annotated[
    int | None, Option(metavar="N", help="Sentences decoded together. Default: usually 64.")
]
LengthPenalty = Annotated[
    float | None,
    Option(metavar="X", help="A score is divided by length^X; higher favours longer output."),
]
MaxLength = Annotated[
    int | None,
    Option(metavar="N", help="Most subwords in a translation. Default: follows the source."),
]
Sample = Annotated[
    bool, Option("--sample", help="Draw each token at random, and don't search for the best.")
]
Temperature = Annotated[
    float | None, Option(metavar="X", help="For --sample; lower is more careful. Default: 1.")
]
TopP = Annotated[
    float | None,
    Option(metavar="X", help="For --sample: only the likeliest tokens that make up this share."),
]
SplitSentences = Annotated[
    bool, Option("--split-sentences", help="Translate a paragraph sentence by sentence.")
]
Glossary = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TSV or CSV file of source terms and the target terms to use."),
]
KeepPlaceholders = Annotated[
    bool,
    Option("--keep-placeholders", help="Leave {name}, %s, tags, URLs and their like unchanged."),
]
Engine = Annotated[
    str | None,
    Option(metavar="NAME", help="torch or ctranslate2. Default: torch, but for an exported model."),
]
Int8 = Annotated[bool, Option("--int8", help="Use 8-bit weights on CTranslate2.")]
Device = Annotated[str | None, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Threads = Annotated[
    int | None, Option(metavar="N", help="CPU cores to use. Default: every physical one.")
]
