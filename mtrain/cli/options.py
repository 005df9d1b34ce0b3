"""The options that `translate` and `evaluate` share."""

from typing import Annotated

from typer import Option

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
Threads = Annotated[int | None, Option(metavar="N", help="CPU cores to use. Default: all.")]
