"""`mtrain align`"""

import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtrain.api import align as api


def align(
    source: Annotated[Path, Argument(help="A document, or a folder of them.")],
    target: Annotated[Path, Argument(help="Its translation.")],
    source_lang: Annotated[str, Option(metavar="LANG", help="The language of SOURCE.")],
    target_lang: Annotated[str, Option(metavar="LANG", help="The language of TARGET.")],
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A .tsv or .tmx file. Default: standard output.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each link, kept or not.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="An HTML page with both texts side by side.")
    ] = None,
    corpus: Annotated[
        list[Path] | None,
        Option("--corpus", metavar="CORPUS", help="Pairs that teach it words. May be repeated."),
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help=f"In place of the endings: {', '.join(api.FORMATS)}."),
    ] = None,
    split_sentences: Annotated[
        bool, Option(help="Without splitting, each line or paragraph is one sentence.")
    ] = True,
) -> None:
    """Make a corpus from documents and their translations.

    JSON, ARB, YAML, RESX, Android's and Apple's strings and Java properties are paired by key.
    Markdown, MDX, HTML, Word, PowerPoint, OpenDocument text, EPUB, subtitles and plain text are
    aligned sentence by sentence.
    """
    links = api.align(
        source,
        target,
        source_lang=source_lang,
        target_lang=target_lang,
        output=output,
        report=report,
        corpus=corpus,
        format=format,
        split_sentences=split_sentences,
    )
    if as_json:
        names = [field.name for field in fields(api.AlignedPair)]
        for link in links:
            print(json.dumps({name: getattr(link, name) for name in names}, ensure_ascii=False))
    elif not output:
        sys.stdout.writelines(f"{line}\n" for line in api.as_tsv(links, (source_lang, target_lang)))
