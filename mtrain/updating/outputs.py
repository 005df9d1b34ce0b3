"""Reading an existing output, and refusing one that is malformed or in another language."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

from rapidfuzz.distance import Prefix

from mtrain.copying.placeholders import IN_PROSE
from mtrain.errors import InputError
from mtrain.languages import Fit, LanguagePair, base_language, fit, full_name, is_language
from mtrain.updating.slots import Cutter, Layout
from mtrain.updating.state import Record

SAMPLE = 5000  # characters that show a file's language
# Probabilities by py3langid. Near languages, names and a few words give none that is so clear.
LIKELY, UNLIKELY = 0.3, 0.001
NO_LANGUAGE = "zxx"

_TAG = re.compile(r"[A-Za-z\d_-]{2,35}")
_TAG_SIGNS = f"{ascii_letters}{digits}_-"
_REMEDY = "Write to another place, or add --overwrite to replace it."


def cut_output(cutter: Cutter, content: bytes, path: Path) -> tuple[Cutter, Layout]:
    """If the file names a variant of the language, such as de-AT, the new cutter writes that."""
    try:
        output = cutter.cut(content, str(path))
    except InputError as error:
        remedy = "This output is left as it is. Mend it, or add --overwrite to replace it."
        raise InputError(str(error), remedy) from None
    if cutter.format.is_binary or cutter.format.is_bilingual:
        return cutter, output
    source, target = cutter.languages
    tag = _declared(content.decode(output.encoding), output.bom + "".join(output.pieces), target)
    if tag and fit(tag, target) is not Fit.NONE:
        cutter = cutter._replace(languages=LanguagePair(source, tag))
        return cutter, cutter.cut(content, str(path))
    if tag and fit(tag, source) is Fit.NONE:
        raise wrong_language(path, tag, target)
    return cutter, output


def check_output(
    source: Layout, output: Layout, records: list[Record], languages: LanguagePair, path: Path
) -> None:
    keys = {each.key for each in source.slots}
    if keys and output.slots and not records and keys.isdisjoint(x.key for x in output.slots):
        raise InputError(f"{path} has none of the keys of its source.", _REMEDY)
    if source.format.is_bilingual:  # its format checks the language that it names
        return
    copies, known = {each.print for each in source.slots}, {each.output for each in records}
    own = [each for each in output.slots if each.print not in copies and not each.is_blank]
    unknown = [each.text for each in own if each.print not in known]
    found = 2 * len(unknown) > len(own) and _other_language(unknown, languages.target)
    # In a file that mtrain has written, a person may have put the source's words back.
    if found and not (records and fit(found, languages.source) is not Fit.NONE):
        raise wrong_language(path, found, languages.target)


def wrong_language(path: Path, found: str, target: str) -> InputError:
    problem = f"{path} is in {full_name(found)}, and the model translates into {full_name(target)}."
    return InputError(problem, _REMEDY)


def _declared(text: str, rewritten: str, target: str) -> str | None:
    """The tag that a file has where its format writes the target's, as in lang="de-AT"."""
    if text == rewritten:
        return None
    start = len(text[: Prefix.similarity(text, rewritten)].rstrip(_TAG_SIGNS))
    ours, theirs = (_TAG.match(each, start) for each in (rewritten, text))
    if ours and theirs and fit(ours[0], target) is Fit.EXACT and is_language(theirs[0]):
        return theirs[0]
    return None


def _other_language(texts: Iterable[str], target: str) -> str | None:
    """The language of the texts, if it surely is not the target, and the target is a known one."""
    sample = ""
    for text in texts:
        if len(sample := f"{sample} {IN_PROSE.sub('', text[:SAMPLE])}") > SAMPLE:
            break
    chances: dict[str, float] = dict(_identifier().rank(sample))
    best, own = max(chances, key=lambda each: chances[each]), chances.get(base_language(target), 1)
    return best if chances[best] > LIKELY and own < UNLIKELY and best != NO_LANGUAGE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # late: it is seldom needed

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
