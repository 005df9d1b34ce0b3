"""What each metric counts in one segment, for every system's translation of it.

A corpus score is computed from these counts, summed over the segments. sacreBLEU gives BLEU's. For
chrF it gives only the n-grams, so the matching is done here.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import punctuation

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams, extract_word_ngrams
from sacrebleu.metrics.ter import TER

from mtrain.metrics.ter import count_edits

Statistics = Sequence[float]  # the counts of one translation


def count_bleu(
    bleu: BLEU, hypotheses: Sequence[str], references: Sequence[str]
) -> Iterator[Statistics]:
    """The matched n-grams and all n-grams for n = 1 to 4, and the lengths of both sides."""
    for hypothesis in hypotheses:
        found = bleu.corpus_score([hypothesis], [[each] for each in references])
        yield *found.counts, *found.totals, found.sys_len, found.ref_len


def bleu_of(counts: Statistics, is_sentence: bool = False) -> float:
    """As in sacreBLEU, a sentence's score leaves out the n-grams for which it is too short."""
    *ngrams, length, reference_length = map(int, counts)
    return BLEU.compute_bleu(
        ngrams[:4], ngrams[4:], length, reference_length, "exp", effective_order=is_sentence
    ).score


def count_chrf(
    chrf: CHRF, hypotheses: Sequence[str], references: Sequence[str]
) -> Iterator[Statistics]:
    """For each order: the n-grams in the hypothesis, in its best reference, and in both.

    chrF has 6 orders of character n-grams, and chrF++ adds 2 of word n-grams.
    """
    wanted = [_ngrams(chrf, each) for each in references]
    for hypothesis in hypotheses:
        found = _ngrams(chrf, hypothesis)
        yield max((_match(found, each) for each in wanted), key=chrf_of)


def chrf_of(counts: Statistics) -> float:
    """The F-score of the mean precision and the mean recall of the n-gram orders."""
    precision, recall, orders = 0.0, 0.0, 0
    for start in range(0, len(counts), 3):
        in_hypothesis, in_reference, in_both = counts[start : start + 3]
        if in_hypothesis and in_reference:  # a short text has no long n-grams
            precision += in_both / in_hypothesis
            recall += in_both / in_reference
            orders += 1
    if not precision:
        return 0.0
    precision, recall, weight = precision / orders, recall / orders, CHRF.BETA**2
    return 100 * ((1 + weight) * precision * recall / (weight * precision + recall))


def _ngrams(chrf: CHRF, line: str) -> list[Counter[str]]:
    line = line.lower() if chrf.lowercase else line
    words = _chrf_words(line) if chrf.word_order else []
    of_words = [extract_word_ngrams(words, n + 1) for n in range(chrf.word_order)]
    return extract_all_char_ngrams(line, chrf.char_order) + of_words


def _chrf_words(line: str) -> list[str]:
    """chrF++ cuts at most one punctuation mark from a word: "(so)" gives "(so" and ")"."""
    words = []
    for word in line.split():
        if len(word) > 1 and word[-1] in punctuation:
            words += [word[:-1], word[-1]]
        elif len(word) > 1 and word[0] in punctuation:
            words += [word[0], word[1:]]
        else:
            words.append(word)
    return words


def _match(hypothesis: list[Counter[str]], reference: list[Counter[str]]) -> Statistics:
    counts = []
    for found, wanted in zip(hypothesis, reference, strict=True):
        in_both = (found & wanted).total()
        in_hypothesis = found.total() if wanted else 0  # as in sacreBLEU
        counts += [in_hypothesis, wanted.total(), in_both]
    return counts


def count_ter(
    ter: TER, hypotheses: Sequence[str], references: Sequence[str]
) -> Iterator[Statistics]:
    """The edits to the closest reference, and the mean length of the references."""
    wanted = [ter_words(ter, each) for each in references]
    length = sum(map(len, wanted)) / len(wanted)
    for hypothesis in hypotheses:
        found = ter_words(ter, hypothesis)
        yield min(count_edits(found, each) for each in wanted), length


def ter_of(counts: Statistics) -> float:
    edits, reference_length = counts
    return 100 * (edits / reference_length if reference_length else float(edits > 0))


def count_mean(scores: Sequence[float]) -> list[Statistics]:
    """For an outside metric, whose score is the mean of the segments' scores."""
    return [(score, 1) for score in scores]


def mean_of(counts: Statistics) -> float:
    total, segments = counts
    return total / segments


def ter_words(ter: TER, line: str) -> list[str]:
    return ter.tokenizer(line.rstrip()).split()
