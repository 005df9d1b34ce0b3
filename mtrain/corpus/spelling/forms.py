"""Finds several forms of one letter: apostrophes, look-alikes, and uncomposed accents."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import regex

from mtrain.corpus.spelling.files import APOSTROPHES, FileText
from mtrain.corpus.spelling.findings import Finding, by_preference, named, some
from mtrain.text.words import script_of

LINES_SHARE = 0.02  # the rarer forms must occur once in so many lines, to do harm
FORMS_SHARE = 0.1  # and be so much of all the forms
MIN_COUNT = 2

# The letters of each group look the same in most fonts.
_SAME_SCRIPT = ["şș", "ţț", "əǝ", "gɡ", "يی", "كک"]
_ACROSS_SCRIPTS = (
    "aа cс eе iі jј oоο pр sѕ xх yу hһ qԛ wԝ ëё ïї èѐ öӧ äӓ ăӑ ĕӗ çҫ æӕ əә ÿӱ ɛεԑ ɣγ ɩι óό "
    "AАΑ BВΒ CС EЕΕ HНΗ IІΙӀ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YҮΥ ZΖ"
)
_GROUP_OF = {letter: group for group in _ACROSS_SCRIPTS.split() for letter in group}
_LETTERS = regex.compile(r"\p{L}{2,}")
_PRESENTATION_FORMS = (
    "\ufb00"  # from here on: ligatures, joined Arabic letters, and wide Latin ones
)


def several_forms(files: Sequence[FileText]) -> Iterator[Finding]:
    """Forms that stand for each other in a language's files."""
    counts = sum((file.letters.counts for file in files), Counter())
    for group in [APOSTROPHES, *_SAME_SCRIPT]:
        forms = by_preference((x for x in group if counts[x]), counts)
        if len(forms) > 1:
            usual, *same = forms
            what = "one letter"
            if group == APOSTROPHES:
                what = "the apostrophe"
                same = [x for x in same if _follows_the_same_letters(x, usual, files)]
            listed = some(f"{named(x)} {counts[x]:,} × ({_place(x, files)})" for x in forms)
            text = f"inside of words, there are {len(forms)} forms of {what}: {listed}."
            yield _finding(text, dict.fromkeys(same, usual), counts, files)
    plain = {x: unicodedata.normalize("NFKC", x) for x in counts if x >= _PRESENTATION_FORMS}
    if table := {x: y for x, y in plain.items() if x != y and x.isalpha() and counts[y[0]]}:
        forms = sorted(table, key=lambda x: -counts[x])
        text = (
            f"there are other forms of plain letters: {some(map(named, forms))}. See "
            f"{_place(forms[0], files)}."
        )
        yield _finding(text, table, counts, files, forms_share=0.01)


def look_alikes(file: FileText) -> Iterator[Finding]:
    """Words that have a letter of another script in place of their own, such as a Latin "o"."""
    present = _GROUP_OF.keys() & file.characters.counts.keys()
    if len(set(map(script_of, present))) < 2:
        return
    strays: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    usual = script_of(file.letters.counts.most_common(1)[0][0])
    for line in file.sample:
        for word in _LETTERS.findall(line.text):
            for pair in _strays(word, usual):
                strays[pair].append((word, line.place))
    if not strays:
        return
    order = sorted(strays, key=lambda pair: -len(strays[pair]))
    word, place = strays[order[0]][0]
    listed = some(f"{named(stray)} for {named(own)}" for stray, own in order)
    # If the language's own letter is never used, there is still only one spelling.
    mixed = {x: y for x, y in order if file.characters.counts[y]}
    lines = {place for pair in mixed.items() for _, place in strays[pair]}
    whole = "".join(line.text for line in file.sample)
    table = {x: y for x, y in mixed.items() if len(strays[x, y]) >= 0.8 * whole.count(x)}
    text = f'{file} has look-alikes from another script: {listed}. See "{word[:40]}" in {place}.'
    is_harmful = len(lines) >= max(MIN_COUNT, LINES_SHARE * len(file.sample))
    if is_harmful and table != mixed:
        text += " Correct them in the file, since other words need these letters."
    yield Finding(text, [file], is_harmful, table if is_harmful else {})


def uncomposed(file: FileText, is_composed_now: bool) -> Iterator[Finding]:
    if file.uncomposed:
        text = (
            f"{file} has accents or marks that are not in Unicode's form NFC, in "
            f"{file.uncomposed:,} of {file.lines:,} lines. mtrain composes them."
        )
        yield Finding(text, [file], False)
    if is_composed_now:
        return
    apart = [x for x in file.sample if not unicodedata.is_normalized("NFC", x.text)]
    composed = [x for x in file.sample if not unicodedata.is_normalized("NFD", x.text)]
    if min(len(apart), len(composed)) >= max(MIN_COUNT, LINES_SHARE * len(file.sample)):
        text = (
            f"{file} has accents that are composed ({composed[0].place}) and others that are not "
            f"({apart[0].place}). This tokenizer keeps the two apart. Convert the file to one form."
        )
        yield Finding(text, [file], True)


def _finding(
    text: str,
    table: dict[str, str],
    counts: Counter[str],
    files: Sequence[FileText],
    forms_share: float = FORMS_SHARE,
) -> Finding:
    rare = sum(counts[x] for x in table)
    usual = sum(counts[x] for x in {new[0] for new in table.values()})
    lines = sum(file.lines for file in files)
    is_harmful = rare >= max(MIN_COUNT, LINES_SHARE * lines, forms_share * (rare + usual))
    text += " The model will take them for different letters." * is_harmful
    having = [file for file in files if any(file.letters.counts[x] for x in table)]
    return Finding(text, having, is_harmful, table if is_harmful else {})


def _place(character: str, files: Sequence[FileText]) -> str:
    return next(x.letters.place(character) for x in files if x.letters.counts[character])


def _follows_the_same_letters(form: str, usual: str, files: Sequence[FileText]) -> bool:
    """If not, they are two letters, as in Uzbek: ‘ comes after o and g, and ’ after others."""
    text = "\n".join(line.text for file in files for line in file.sample).lower()
    before, before_usual = (
        Counter(x[-1] for x in text.split(each)[:-1] if x[-1:].isalpha()) for each in (form, usual)
    )
    shared = sum(count for letter, count in before.items() if before_usual[letter])
    return 2 * shared >= before.total()


def _strays(word: str, usual_script: str) -> list[tuple[str, str]]:
    """Each letter that is not in the word's script, and the look-alike that is."""
    if word.isascii() or len(scripts := Counter(map(script_of, word))) < 2:
        return []
    for script in sorted(scripts, key=lambda x: (-scripts[x], x != usual_script)):
        others = [x for x in word if script_of(x) not in (script, "MODIFIER")]
        own = [
            next((y for y in _GROUP_OF.get(x, "") if script_of(y) == script), "") for x in others
        ]
        if all(own):  # otherwise it is a foreign name with an ending
            return list(zip(others, own, strict=True))
    return []
