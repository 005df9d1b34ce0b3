"""`mtrain serve`"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mtrain.cli.flags import takes_flags
from mtrain.engines.loading import DirectionOptions, EngineOptions, find_models
from mtrain.errors import InputError, missing_extra
from mtrain.system import reuse_freed_memory
from mtrain.translation.options import TranslateOptions

KEY_VARIABLE = "MTRAIN_API_KEY"
_ORIGIN = re.compile(r"\*|[a-z][a-z-]*://[^/\s]+")


@takes_flags(DirectionOptions, TranslateOptions, EngineOptions)
def serve(
    ckpt: Annotated[
        list[Path],
        Option(
            metavar="PATH",
            help="A run, model or exported folder, or hf:ORG/NAME. Repeat it for several models.",
        ),
    ],
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines call.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 5000,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name under which a proxy calls.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call, or *.")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Let other machines call although no key is set.")
    ] = False,
    show_matches: Annotated[
        bool, Option("--show-matches", help="Send the memory's text to other machines too.")
    ] = False,
    **given: Any,
) -> None:
    """Serve models with LibreTranslate's protocol, and a page to try them.

    If the variable MTRAIN_API_KEY is set, callers need that key. A server that other machines can
    reach needs a key, or --public.
    """
    try:
        from mtrain.server import running
    except ModuleNotFoundError as error:
        raise missing_extra(f"serve needs {error.name}.", "serve") from None
    from mtrain.server.guard import AccessPolicy, host_name, is_loopback
    from mtrain.server.offers import choose_directions, load_directions

    origins = [each.lower().removesuffix("/") for each in allow_origin or []]
    if wrong := [each for each in origins if not _ORIGIN.fullmatch(each)]:
        raise InputError(f"--allow-origin {wrong[0]} must look like https://example.org, or be *.")
    if wrong := [each for each in allow_host or [] if re.search("[/*]", each)]:
        raise InputError(f"--allow-host {wrong[0]} must be one name, such as mt.example.org.")
    address = running.find_address(host, port)
    hosts, is_local = [host_name(x.lower()) for x in allow_host or []], is_loopback(address.host)
    key = _read_key()
    if (hosts or not is_local) and not (key or public):
        flag = f"--allow-host {hosts[0]}" if is_local else f"--host {host}"
        raise InputError(
            f"{flag} lets other machines call. Set the variable {KEY_VARIABLE} to a key, or add "
            "--public to let anyone translate."
        )
    access = AccessPolicy(key, hosts if is_local or hosts else None, origins, show_matches)

    reuse_freed_memory()
    engine = {name: given.pop(name) for name in EngineOptions.model_fields}
    models = [find_models([each], **engine) for each in ckpt]
    specs = choose_directions(models, given.pop("source_lang"), given.pop("target_lang"))

    with running.listen(address) as listener:  # before the models, so that it fails at once
        running.run(listener, load_directions(specs, given), access)


def _read_key() -> str:
    """An empty key is most likely a secret that a script has failed to fetch."""
    key = os.environ.get(KEY_VARIABLE)
    if key is not None and not key.strip():
        raise InputError(f"The variable {KEY_VARIABLE} is empty. Set it to a key, or unset it.")
    return key or ""
