"""`mtrain align` as a function."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mtrain.config.corpora import FilePair
from mtrain.config.values import Language
from mtrain.corpus.folders import Listing, as_folder, list_corpora, name_of, text_files
from mtrain.corpus.reading import read_rows
from mtrain.corpus.translated import PairedFiles, check_documents, pair_documents
from mtrain.errors import InputError
from mtrain.events import ticking
from mtrain.files import PathLike, format_suffix, write_bytes, write_lines
from mtrain.filesystem import Access
from mtrain.formats.registry import BY_OPTION, TEXT
from mtrain.formats.rows import SettingNeeded
from mtrain.formats.tmx import tmx_lines
from mtrain.formats.tsv import tsv_lines
from mtrain.languages import LanguagePair, is_same_code
from mtrain.reports.alignment_page import alignment_page
from mtrain.reports.terminal import StageDisplay, say
from mtrain.storage.outputs import Outputs
from mtrain.text.tokenizer import tidy_spaces
from mtrain.version import __version__

FORMATS = [option for option, each in BY_OPTION.items() if each.paired_by or each is TEXT]


@dataclass(frozen=True, slots=True)
class AlignedPair:
    """A link that has both sides."""

    source: str
    target: str
    score: float  # from 0 to 1
    kept: bool
    file: str  # the source's path below its folder, or its name
    source_lines: list[int]
    target_lines: list[int]


def align(
    source: PathLike,
    target: PathLike,
    *,
    source_lang: str,
    target_lang: str,
    output: PathLike | None = None,
    report: PathLike | None = None,
    corpus: PathLike | Sequence[PathLike] | None = None,
    format: str | None = None,
    split_sentences: bool = True,
) -> list[AlignedPair]:
    """Pair the texts of two files or folders as `mtrain align` does, and return what --json prints.

    `output` gets the pairs that are kept, as .tsv or .tmx.
    """
    languages, format = _languages(source_lang, target_lang), _format(format)
    given = FilePair(source=Path(source), target=Path(target), align=True)
    corpora = (
        [Path(corpus)] if isinstance(corpus, str | os.PathLike) else list(map(Path, corpus or ()))
    )
    output, report = (None if path is None else Path(path) for path in (output, report))

    is_folder = as_folder(given, languages) is not None
    listing = _listing(given, languages, format) if is_folder else None
    paths = listing.corpora if listing else [(given.source, given.target)]
    inputs = [*chain(*paths), *chain(*listing.skipped.values() if listing else ())]
    inputs += (file for each in corpora for file in text_files(each, languages))
    _check_outputs(Outputs(inputs), output, report)

    documents = [FilePair(source=one, target=other) for one, other in paths]
    known = chain(*[_known_pairs(each, languages) for each in corpora])
    with StageDisplay() as display, ticking("Aligning", display.show):
        found = pair_documents(documents, languages, known, format, split_sentences)
    if found[0].failure and len(found) == 1:
        raise found[0].failure
    try:
        check_documents(found, given, languages)
    except SettingNeeded as error:
        raise InputError(error.problem, "Swap SOURCE and TARGET, or the two languages.") from None

    root = given.source if is_folder else given.source.parent
    names = [each.files.source.relative_to(root).as_posix() for each in found]
    access = _access(list(chain(*paths)), given)
    if report:
        write_bytes(report, alignment_page(names, found, languages).encode(), access)
    _summarize(found, given, may_be_empty=found[0].is_unrelated and not is_folder)
    links = list(_links(names, found))
    if output and format_suffix(output) == ".tmx":
        rows = (row for each in found for row in each.rows() if row.is_usable)
        write_lines(output, tmx_lines(rows, languages, __version__), access)
    elif output:
        write_lines(output, as_tsv(links, languages), access)
    return links


def as_tsv(links: Sequence[AlignedPair], languages: tuple[str, str]) -> list[str]:
    """The kept pairs, under a header."""
    kept = ((tidy_spaces(x.source), tidy_spaces(x.target)) for x in links if x.kept)
    return tsv_lines([languages, *kept])


def _languages(source: str, target: str) -> LanguagePair:
    for flag, code in [("--source-lang", source), ("--target-lang", target)]:
        try:
            TypeAdapter(Language).validate_python(code)
        except ValidationError:
            raise InputError(f"{code!r} is no language code.", "Write one like de.", flag) from None
    if is_same_code(source, target):
        raise InputError(f"--source-lang and --target-lang are both {source}. Name two languages.")
    return LanguagePair(source, target)


def _format(option: str | None) -> str | None:
    if option is not None and option.lower() not in FORMATS:
        choices = f"Choose {', '.join(FORMATS)}."
        raise InputError(f"{option!r} is no format that can be aligned.", choices, "--format")
    return option and option.lower()


def _listing(folders: FilePair, languages: LanguagePair, format: str | None) -> Listing:
    listing = list_corpora(folders, languages, any_ending=bool(format))
    if not listing.corpora:
        raise listing.no_corpus_error(folders, languages)
    listing.warn_about_skipped(folders)
    return listing


def _check_outputs(outputs: Outputs, output: Path | None, report: Path | None) -> None:
    if output:
        outputs.add(output, "--output")
        if format_suffix(output) not in (".tsv", ".tmx"):
            raise InputError(f"--output {output} must end in .tsv or .tmx.")
    if report:
        outputs.add(report, "--report")


def _known_pairs(corpus: Path, languages: LanguagePair) -> Iterator[tuple[str, str]]:
    """The first is read at once, so that a wrong corpus is found before the work."""

    def pairs() -> Iterator[tuple[str, str]]:
        try:
            rows = read_rows(corpus, "corpus", languages)
            yield from ((row.source, row.target) for row in rows if row.is_usable)
        except SettingNeeded as error:
            remedy = "It takes only a path, so save the file in a form that needs no setting."
            raise InputError(error.problem, remedy, "--corpus") from None
        except InputError as error:
            raise error.at("--corpus") from None

    if not (first := next(rest := pairs(), None)):
        raise InputError(f"{corpus} has no pair.", "Check the corpus.", "--corpus")
    return chain([first], rest)


def _access(files: list[Path], given: FilePair) -> Access:
    """Who may read all the files, and may enter the given folders on the way to them."""
    roots, above = (given.source, given.target), {x for file in files for x in file.parents}
    folders = [each for each in above if any(map(each.is_relative_to, roots))]
    return Access.of(files) & Access.of(folders).inside()


def _summarize(found: list[PairedFiles], given: FilePair, may_be_empty: bool) -> None:
    counts = Counter(pair.problem for each in found for pair in each.own_pairs)
    kept, failed = counts.pop(None, 0), sum(bool(each.failure) for each in found)
    reasons = [f"{count:,} {reason}" for reason, count in counts.most_common()]
    reasons += [f"{failed:,} of {len(found):,} pairs of files"] * bool(failed)
    left_out = f"Left out: {', '.join(reasons) or 'nothing'}."
    if not (kept or may_be_empty):
        remedy = "Check that they are translations of each other."
        raise InputError(f"{name_of(given)} give no pairs. {left_out}", remedy)
    say(f"Pairs kept: {kept:,}. {left_out}")


def _links(names: list[str], found: list[PairedFiles]) -> Iterator[AlignedPair]:
    for name, each in zip(names, found, strict=True):
        for pair in each.own_pairs:
            if pair.source and pair.target:
                lines = list(pair.source_lines), list(pair.target_lines)
                yield AlignedPair(
                    pair.source, pair.target, pair.score, not pair.problem, name, *lines
                )
