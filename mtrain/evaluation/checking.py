"""Running the checks of `checks/problems.py` on a system's translations.

Without a source, the references stand in for it, and show only empty lines and repetition.
"""

from collections.abc import Sequence

from mtrain.checks.checked_pair import CheckedPair
from mtrain.checks.problems import Problem, find_problems
from mtrain.checks.repetition import added_repetition
from mtrain.evaluation.systems import TranslationJob
from mtrain.evaluation.test_sets import TestSet
from mtrain.text.glossary import Glossary
from mtrain.text.words import sample_of, unspaced_language, words

Problems = dict[int, list[Problem]]  # by the index of each segment that has any

# Every English text is full of these, and other languages hardly have them.
_ENGLISH = {"the", "and", "you", "with", "this", "that", "it", "are", "have", "your", "from"}
ENGLISH_SHARE = 0.04  # of the words


def check_translations(translations: Sequence[str], test_set: TestSet) -> Problems:
    languages, glossary = _languages_and_glossary(test_set)
    segments = zip(translations, *test_set.references, strict=True)
    found = {}
    for index, (text, *references) in enumerate(segments):
        if test_set.sources is None:
            problems = _without_source(text, references, languages[1])
        else:
            source = test_set.sources[index]
            terms = [match.forms for match in glossary.find(source)] if glossary else []
            problems = find_problems(source, text, languages, terms=terms)
        if problems:
            found[index] = problems
    return found


def _without_source(text: str, references: Sequence[str], language: str) -> list[Problem]:
    if not text.strip() and any(map(str.strip, references)):
        return [Problem("length", "")]
    found = (added_repetition(CheckedPair(x, text, (language, language))) for x in references)
    return [Problem("repetition", each) for each in min(found, key=len)]


def _languages_and_glossary(test_set: TestSet) -> tuple[tuple[str | None, str], Glossary | None]:
    """All systems get the same ones, so that their warnings can be compared."""
    for system in test_set.systems:
        if isinstance(system.translations, TranslationJob):
            model = system.translations.model
            return (model.source_lang, model.target_lang), model.options.terms
    given = test_set.request.settings
    source = given.source_lang or _guess_language(test_set.sources or [])
    return (source, given.target_lang or _guess_language(test_set.references[0]) or "und"), None


def _guess_language(lines: Sequence[str]) -> str | None:
    """English, Chinese or Japanese, where that is clear. Else the checks are more lenient."""
    sample = words(" ".join(sample_of(lines)).lower())
    is_english = sum(word in _ENGLISH for word in sample) > ENGLISH_SHARE * len(sample)
    return unspaced_language(lines) or ("en" if is_english else None)
