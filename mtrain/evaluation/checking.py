"""Running the checks of `checks/problems.py` on a system's translations.

Without a source, the references stand in for it, and show only empty lines and repetition.
Only a model can tell `low_quality`, so that warning is taken from its own translations.
"""

from collections.abc import Iterable, Sequence

from mtrain.checks.checked_pair import CheckedPair
from mtrain.checks.problems import LOW_QUALITY, Checker, Problem
from mtrain.checks.repetition import added_repetition
from mtrain.evaluation.systems import JobOutput, TranslationJob
from mtrain.evaluation.test_sets import TestSet
from mtrain.languages import has_script, scripts_of
from mtrain.text.profile import Profile
from mtrain.text.words import sample_of, unspaced_language, words

Problems = dict[int, list[Problem]]  # by the index of each segment that has any

# Every English text is full of these, and other languages hardly have them.
_ENGLISH = {"the", "and", "you", "with", "this", "that", "it", "are", "have", "your", "from"}
ENGLISH_SHARE = 0.04  # of the words
_WITHOUT_STOPS = ("th", "lo")  # their scripts show them, and each sentence would seem cut off


def check_translations(outputs: Sequence[JobOutput], test_set: TestSet) -> list[Problems]:
    """The problems of each system. All get the same rules, so that they can be compared."""
    jobs = (x.translations for x in test_set.systems if isinstance(x.translations, TranslationJob))
    model = next((job.model for job in jobs), None)
    texts = [each.lines for each in outputs]
    languages = (model.source_lang, model.target_lang) if model else _languages(test_set, texts)
    sources, references = test_set.sources, test_set.references
    if sources is None:
        return [_without_source(lines, references, languages[1]) for lines in texts]
    measured = model.spec.card.measured if model else None
    profile = measured or Profile.learn_from_test(sources, references, texts, languages)
    checker, glossary = Checker(languages, profile), model.options.terms if model else None
    terms = [[match.forms for match in glossary.find(x)] if glossary else [] for x in sources]

    def check(output: JobOutput) -> Problems:
        segments = zip(sources, output.lines, terms, strict=True)
        found = [checker.problems(source, text, terms=x) for source, text, x in segments]
        for problems, translation in zip(found, output.translations, strict=False):
            problems += (each for each in translation.problems if each.kind == LOW_QUALITY)
        return _by_index(found)

    return list(map(check, outputs))


def _by_index(problems: Iterable[list[Problem]]) -> Problems:
    return {index: found for index, found in enumerate(problems) if found}


def _without_source(
    lines: Sequence[str], references: Sequence[Sequence[str]], language: str
) -> Problems:
    def check(text: str, *references: str) -> list[Problem]:
        if not text.strip() and any(map(str.strip, references)):
            return [Problem("length", "")]
        found = (added_repetition(CheckedPair(x, text, (language, language))) for x in references)
        return [Problem("repetition", each) for each in min(found, key=len)]

    return _by_index(map(check, lines, *references))


def _languages(test_set: TestSet, outputs: Sequence[list[str]]) -> tuple[str | None, str]:
    given = test_set.request.settings
    source = given.source_lang or _guess_language(test_set.sources or [])
    target = given.target_lang or _guess_language((test_set.references or outputs)[0])
    return source, target or "und"


def _guess_language(lines: Sequence[str]) -> str | None:
    """One that the checks must know of, where that is clear. Else they are more lenient."""
    some = sample_of(lines)
    for language in _WITHOUT_STOPS:
        scripts = scripts_of(language)
        if 2 * sum(has_script(line, scripts) for line in some) > len(some):
            return language
    sample = words(" ".join(some).lower())
    is_english = sum(word in _ENGLISH for word in sample) > ENGLISH_SHARE * len(sample)
    return unspaced_language(lines) or ("en" if is_english else None)
