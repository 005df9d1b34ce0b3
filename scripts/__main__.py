"""The command line: `python -m scripts NAME`.

A benchmark is a function whose parameters are its options, and which yields its `Figures`.
"""

import logging
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from scripts import results
from scripts.checkouts import compare

# Each name's module, which is imported only when it runs, and its line in the help.
COMMANDS = {
    "peers": ("peers.comparison", "BLEU and speed beside Eole, JoeyNMT, Marian and Sockeye"),
    "release": ("release", "preset: auto beside that of another checkout, in equal time"),
    "recipes": ("recipes", "the BLEU of the recipes on several corpora"),
    "little-data": ("recipes", "what a related language and text in one language add"),
    "best": ("best", "the best Multi30k model, scored as in papers"),
    "faithfulness": ("faithfulness", "whether names, numbers, codes and signs are kept"),
    "by-heart": ("languages", "what the steps around the model cost in 18 languages"),
    "pipeline-gain": ("languages", "what they gain on real corpora"),
    "checks": ("checks", "warnings about human translations, and about damaged ones"),
    "checks-ntrex": ("checks", "the same in 18 languages, from and into English"),
    "quality": ("quality", "a model's expected chrF beside the true one"),
    "quality-cost": ("quality", "the time and the space that the estimate takes"),
    "misaligned": ("misaligned", "the wrong pairs that cleaning finds, and right ones it loses"),
    "noisy-training": ("misaligned", "BLEU from a damaged corpus, with and without cleaning"),
    "aligning": ("aligning", "the sentence aligner on gold links, and its time and memory"),
    "decoding": ("decoding", "the speed of each engine, and of Eole"),
    "interfaces": ("interfaces", "each feature through each interface, from the process's start"),
    "fine-tuning": ("pretrained.t5", "t5-small in mtrain and in transformers"),
    "pretrained-decoding": ("pretrained.t5", "agreement with transformers, and int8's speed"),
    "forgetting": ("pretrained.t5", "what fine-tuning costs on other text"),
    "nllb": ("pretrained.nllb", "the memory for fine-tuning a model of NLLB-600M's shape"),
    "tags": ("documents", "whether inline tags are kept, and where"),
    "marked-words": ("marked_words", "whether tags follow their words, in German and French"),
    "documents": ("documents", "how the time grows with a document's size"),
    "updating": ("updating", "the time to update a large folder, beside its first translation"),
    "memory": ("memory", "near matches in a large translation memory"),
    "serving": ("serving", "the server's speed and memory"),
    "evaluating": ("evaluating", "mtrain evaluate beside sacrebleu"),
    "large-corpora": ("loading", "the time and memory to start on a large corpus"),
    "loader": ("loading", "how fast the CPU prepares batches for a GPU"),
    "gpu": ("gpu", "the GPU tests, and the training speed beside Eole"),
    "kills": ("kills", "whether a run that is killed at random ends as an unbroken one"),
    "attention": ("attention", "one sparse attention layer against a full one"),
    "patterns": ("attention", "sparse against full attention in training"),
    "draw-patterns": ("attention", "draws docs/patterns.png"),
    "demo-corpus": ("demo.corpus", "writes the demo corpus"),
    "page": ("results", "writes docs/results.md from the recorded figures"),
}
USAGE = """Usage: python -m scripts NAME [OPTIONS]

{commands}

`NAME --help` lists a command's own options. Every benchmark also takes these:

  --record             store the figures in scripts/results.jsonl, and write docs/results.md
  --against CHECKOUT   run it on this mtrain and on another by turns, and compare the figures
  --turns N            how often each of the two runs (3)
  --save FILE          store the figures in another file"""


def main(
    context: typer.Context,
    name: Annotated[str, typer.Argument()] = "--help",
    record: bool = False,
    against: Annotated[Path | None, typer.Option(exists=True, resolve_path=True)] = None,
    turns: Annotated[int, typer.Option(min=1)] = 3,
    save: Path | None = None,
) -> None:
    if name == "--help":
        lines = (f"  {each:21}{summary}" for each, (_, summary) in COMMANDS.items())
        return print(USAGE.format(commands="\n".join(lines)))
    if name not in COMMANDS:
        raise typer.BadParameter(f"there is no command {name}. Choose from {', '.join(COMMANDS)}.")
    if against and (record or save):
        raise typer.BadParameter("a comparison is only printed. Leave out --record and --save.")
    if against:
        return print(compare([name, *context.args], against, turns))

    measured = measure(name, context.args)
    if save:
        results.store(measured, save)
    if record:
        results.store(measured, results.RECORDED)
        results.page()


def measure(name: str, arguments: list[str]) -> list[results.Figures]:
    """Run a command. Its figures are printed as they come, and get their CPU and settings."""
    module = import_module(f"scripts.{COMMANDS[name][0]}")
    command = _as_command(getattr(module, name.replace("-", "_")))
    logging.getLogger("mtrain").setLevel(logging.ERROR)  # no warning for each doubtful line
    measured = []
    with command.make_context(name, arguments) as context:
        for figures in command.invoke(context) or []:
            print(figures, flush=True)
            measured.append(figures.measured_here(name, context.params))
    return measured


def _as_command(function: Any, **settings: Any) -> Any:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(**settings)(function)
    return typer.main.get_command(app)


if __name__ == "__main__":
    passing_on = {"allow_extra_args": True, "ignore_unknown_options": True}
    _as_command(main, add_help_option=False, context_settings=passing_on)()
