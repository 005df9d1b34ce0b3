"""The options that `translate` and `evaluate` share."""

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
Device = Annotated[str | None, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Threads = Annotated[
    int | None, Option(metavar="N", help="CPU cores to use. Default: every physical one.")
]
