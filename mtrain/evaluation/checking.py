"""Running the checks of `checks/problems.py` on a system's translations."""

from collections.abc import Sequence

from mtrain.checks.problems import Problem, find_problems
from mtrain.evaluation.systems import Job
from mtrain.evaluation.test_sets import TestSet
from mtrain.text.words import sample_of, unspaced_language, words

Problems = dict[int, list[Problem]]  # by the index of each segment that has any

# Every English text is full of these, and other languages hardly have them.
_ENGLISH = {"the", "and", "you", "with", "this", "that", "it", "are", "have", "your", "from"}
ENGLISH_SHARE = 0.04  # of the words


def check_translations(translations: Sequence[str], test_set: TestSet) -> Problems | None:
    """None without a source. All systems get the same languages and glossary, to be comparable."""
    if test_set.sources is None:
        return None
    jobs = [each.translations for each in test_set.systems if isinstance(each.translations, Job)]
    if jobs:
        model = jobs[0].model
        languages: tuple[str | None, str] = model.source_lang, model.target_lang
        glossary = model.options.terms
    else:
        given = test_set.request.settings
        target = given.target_lang or _guess_language(test_set.references[0]) or "und"
        languages, glossary = (given.source_lang or _guess_language(test_set.sources), target), None
    found = {}
    for index, (source, text) in enumerate(zip(test_set.sources, translations, strict=True)):
        terms = [match.forms for match in glossary.find(source)] if glossary else []
        if problems := find_problems(source, text, languages, terms=terms):
            found[index] = problems
    return found


def _guess_language(lines: Sequence[str]) -> str | None:
    """English, Chinese or Japanese, where that is clear. Else the checks are more lenient."""
    sample = words(" ".join(sample_of(lines)).lower())
    is_english = sum(word in _ENGLISH for word in sample) > ENGLISH_SHARE * len(sample)
    return unspaced_language(lines) or ("en" if is_english else None)
