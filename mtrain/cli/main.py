"""The `mtrain` command, its two small subcommands, and how failures become exit codes."""

import logging
import signal
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

import mtrain
from mtrain.config.parsing import recipe_names, recipe_text
from mtrain.errors import InputError, MtrainError, RunError, Stopped, is_out_of_memory
from mtrain.files import write_bytes
from mtrain.reports.terminal import printable, say, write_or_give_up

COMMANDS = {  # and the module of each
    "train": "mtrain.cli.train",
    "translate": "mtrain.cli.translate",
    "evaluate": "mtrain.cli.evaluate",
    "serve": "mtrain.cli.serve",
    "align": "mtrain.cli.align",
    "export": __name__,
    "init": __name__,
}


class OrderedCommand(TyperCommand):
    """Notes in `context.meta["order"]` the order of the options, which Typer groups by name."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["order"] = [parameter.name for parameter in given]
        return super().parse_args(ctx, args)


def build_app(first_argument: str = "") -> typer.Typer:
    """If that argument names a command, the others are left out, which saves their imports."""
    app = typer.Typer(
        help="Train, run and evaluate a machine-translation model from one YAML file.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=_options,
    )
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        command = getattr(import_module(COMMANDS[name]), name)
        app.command(cls=OrderedCommand)(_explained(command))
    return app


def export(
    ckpt: Annotated[
        list[Path], Option(metavar="PATH", help="A run or model folder, or hf:ORG/NAME.")
    ],
    output: Annotated[
        Path, Option(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
    int8: Annotated[
        bool, Option("--int8", help="Store 8-bit weights, which are smaller and faster.")
    ] = False,
    format: Annotated[
        str, Option(metavar="NAME", help="ctranslate2 or, for a pretrained model, transformers.")
    ] = "ctranslate2",
    source_lang: Annotated[
        str | None, Option(metavar="LANG", help="The default source, if the model reads several.")
    ] = None,
    target_lang: Annotated[
        str | None, Option(metavar="LANG", help="The default target, if the model writes several.")
    ] = None,
    with_memory: Annotated[
        bool, Option("--with-memory", help="Add the model's memory: its training pairs as text.")
    ] = False,
) -> None:
    """Write a model with its tokenizer for CTranslate2, which needs no torch, or transformers."""
    if len(ckpt) > 1:
        raise InputError("An exported model can't be an ensemble. Give one --ckpt.")
    folder = mtrain.export(
        ckpt[0],
        output,
        int8=int8,
        format=format,
        source_lang=source_lang,
        target_lang=target_lang,
        with_memory=with_memory,
    )
    print(printable(str(folder)))


def init(
    recipe: Annotated[str, Argument(help=f"One of {', '.join(recipe_names())}.")] = "base",
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A new file to write. Default: standard output.")
    ] = None,
) -> None:
    """Print a commented config to start from.

    For example: mtrain init auto --output my-model.yaml
    """
    text = recipe_text(recipe)
    if not output:
        return print(text, end="")
    from mtrain.storage.outputs import check_output  # late: every command imports this module

    check_output(output)
    if output.is_file() and output.stat().st_size:
        raise InputError(f"--output {output} exists already. Remove it, or name another file.")
    write_bytes(output, text.encode())


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mtrain {mtrain.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        Option("--version", help="Print the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Typer takes the options that stand before a command from this signature."""


def _explained(command: Callable[..., None]) -> Callable[..., None]:
    """Catch failures before Typer does. It would exit with 1, which means a failed gate here."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**{name: _with_home(value) for name, value in options.items()})
            sys.stdout.flush()
        except typer.Exit:
            raise
        except (Exception, KeyboardInterrupt) as failure:
            code, message = _explain(failure)
            write_or_give_up("", sys.stdout)  # what is left in its buffer
            write_or_give_up(message and f"{printable(message)}\n", sys.stderr)
            raise typer.Exit(code) from None

    return run


def _with_home(value: Any) -> Any:
    """Expand `~/` in a path, as the shells of Windows don't."""
    if isinstance(value, list):
        return list(map(_with_home, value))
    return value.expanduser() if isinstance(value, Path) and value.parts[:1] == ("~",) else value


def _explain(failure: BaseException) -> tuple[int, str]:
    match failure:
        case MtrainError():
            return failure.exit_code, f"Error: {failure}"
        case Stopped():
            return failure.exit_code, str(failure)
        case KeyboardInterrupt():
            return 130, ""
        case BrokenPipeError():
            return 141, ""
        case OSError():
            return RunError.exit_code, f"Error: {failure}"
        case _ if is_out_of_memory(failure):
            return RunError.exit_code, (
                "Error: out of memory. Try a smaller model, train.micro_batch_tokens, "
                "data.max_length, decode.batch_size, --batch-size or --beam."
            )
    trace = "".join(traceback.format_exception(failure))
    return RunError.exit_code, f"{trace}Error: this is a bug in mtrain. Please report these lines."


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}")


logging.getLogger("mtrain").addHandler(_Warnings())


def _stop(number: int, _frame: object) -> None:
    raise Stopped(signal.Signals(number))


def main() -> None:
    app = build_app(*sys.argv[1:2])
    stopping = [signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        stopping.append(signal.SIGHUP)
    for number in stopping:
        signal.signal(number, _stop)  # an exception, so that temporary files are removed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # use UTF-8 in every locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        # On Windows, Click would replace *, ? and %NAME% in a sentence with files and variables.
        app(prog_name="mtrain", windows_expand_args=False)
    finally:  # while Python shuts down, an exception could only be printed
        for number in stopping:
            signal.signal(number, signal.SIG_DFL)
