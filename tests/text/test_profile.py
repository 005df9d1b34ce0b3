"""What the checks take for normal, on made-up languages whose habits are known."""

import random

import pytest

import mtrain
from mtrain.checks.false_alarms import relax_checks
from mtrain.checks.problems import find_problems
from mtrain.files import write_lines
from mtrain.text.profile import Profile

LANGUAGES = "en", "qaa"  # a code for private use, of which CLDR knows nothing


def sentence(rng, letters, alphabet):
    words = []
    while len(" ".join(words)) < letters:
        words.append("".join(rng.sample(alphabet, rng.randint(3, 6))))
    return " ".join(words).capitalize()


def corpus(size=300, ratio=1.15, seed=0):
    """Every third pair has a number, in any place."""
    rng, pairs = random.Random(seed), []
    for index in range(size):
        letters = rng.randint(50, 200)
        source = sentence(rng, letters, "abcdefghij").split()
        target = sentence(rng, letters * ratio * rng.gauss(1, 0.08), "klmnopqrst").split()
        if index % 3 == 0:
            number, place = str(rng.randint(101, 999) | 1), rng.random()
            for words in (source, target):
                words.insert(int(place * len(words)), number)
        pairs.append((" ".join(source) + ".", " ".join(target) + "."))
    return pairs


def kinds(pair, profile):
    return {each.kind for each in find_problems(*pair, LANGUAGES, profile=profile)}


def warned(pairs, profile):
    return sum(bool(kinds(pair, profile)) for pair in pairs) / len(pairs)


def cut(text):
    return text[: len(text) // 2].rstrip()


def doubled(text):
    first, rest = text.split(" ", 1)
    return f"{first} {(first.lower() + 'mnop')[-6:] * 2} {rest}"


@pytest.fixture
def evaluate(tmp_path):
    def run(sources, reference, *systems, languages=LANGUAGES):
        files = [tmp_path / str(index) for index in range(2 + len(systems))]
        for path, lines in zip(files, [sources, reference, *systems], strict=True):
            write_lines(path, lines)
        results = mtrain.evaluate(
            source=files[0],
            reference=files[1],
            hypothesis=files[2:],
            source_lang=languages[0],
            target_lang=languages[1],
            metric="bleu",
        ).results
        return [each.warnings.segments for each in results]

    return run


@pytest.mark.parametrize("ratio", [0.3, 1.0, 3.0])
def test_a_corpus_teaches_its_lengths(ratio):
    profile = Profile.learn(corpus(ratio=ratio), LANGUAGES)
    assert profile.proportions.ratio == pytest.approx(ratio, abs=0.05, rel=0.05)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile
    unseen = corpus(100, ratio, seed=1)
    assert warned(unseen, profile) == 0
    assert warned([(source, cut(text)) for source, text in unseen], profile) == 1


def test_a_corpus_teaches_whether_words_are_doubled():
    pairs = corpus(600)
    pair = pairs[1][0], doubled(pairs[1][1])
    assert kinds(pair, Profile.learn(pairs, LANGUAGES)) == {"repetition"}
    doubling = [(source, doubled(text)) for source, text in pairs[:12]] + pairs[12:]
    assert not kinds(pair, Profile.learn(doubling, LANGUAGES))


def test_a_corpus_teaches_whether_inner_capitals_are_names():
    places = ["Bala", "Cadi", "Dafi", "Gaja", "Hiba", "Jada"]
    pair = "Abc def kuFaci hij.", "Klm nop qrs tkl mno."
    for is_kept in (True, False):
        pairs = [(f"ku{x} abc.", f"{'ku' * is_kept}{x} klm.") for x in places] + corpus(50)
        assert kinds(pair, Profile.learn(pairs, LANGUAGES)) == ({"name"} if is_kept else set())


def test_tones_as_digits_are_no_numbers():
    rng = random.Random(0)
    words = [f"{x}{y}{rng.randint(1, 4)}s{y}{rng.randint(1, 4)}" for x in "kmnpt" for y in "aeiou"]
    pairs = [("The boy eats.", " ".join(rng.sample(words, 3)) + ".") for _ in range(100)]
    profile = Profile.learn(pairs, LANGUAGES)
    assert not kinds(("The boy eats 250.", "ka3sa1 250 to4so2."), profile)
    assert kinds(("The boy eats 250.", "ka3sa1 205 to4so2."), profile) == {"number"}


@pytest.mark.parametrize("pairs", [[], [("", "")], [("a", "b")] * 50, [("1", "2"), ("x", "x")]])
def test_a_corpus_that_shows_nothing_leaves_the_usual_lengths(pairs):
    profile = Profile.learn(pairs, LANGUAGES)
    assert profile.proportions == Profile.of(LANGUAGES).proportions
    assert relax_checks(profile, pairs[:4], LANGUAGES).profile == profile


@pytest.mark.parametrize("ratio", [0.75, 1.8])
def test_an_output_teaches_its_lengths_when_the_reference_is_a_filler(evaluate, ratio):
    sources, texts = zip(*corpus(ratio=ratio), strict=True)
    for filler in (["x"] * len(texts), sources, texts[::-1]):
        assert evaluate(sources, filler, texts) == [0]


@pytest.mark.parametrize("every", [1, 2, 10])
@pytest.mark.parametrize(
    "damage",
    [cut, lambda text: text[: len(text) // 3] + ".", lambda text: text[:-1] + " klm nop" * 3 + "."],
)
def test_an_output_cannot_teach_that_its_fault_is_normal(evaluate, damage, every):
    sources, right = zip(*corpus(120), strict=True)
    texts = [text if index % every else damage(text) for index, text in enumerate(right)]
    for reference in (["x"] * len(texts), right, texts):
        assert 0.95 * 120 / every <= evaluate(sources, reference, texts)[0] <= 120 / every


def test_all_systems_get_the_same_profile_in_any_order(evaluate):
    sources, right = zip(*corpus(60, ratio=1.7), strict=True)
    short, filler = [cut(cut(text)) + "." for text in right], ["x"] * 60
    assert evaluate(sources, filler, right, short) == [0, 60]
    assert evaluate(sources, filler, short, right) == [60, 0]


def test_a_line_is_not_excused_by_its_own_reference(evaluate):
    sources = ["They play there.", "It is -5 °C."]
    texts = ["Sie spielen spielen dort.", "Es sind 5 °C."]
    assert evaluate(sources, texts, texts, languages=("en", "de")) == [2]


def test_checks_that_warn_about_few_pairs_stay_as_they_are():
    pairs = corpus()
    profile = Profile.learn(pairs, LANGUAGES)
    faulty = [(source, cut(text)) for source, text in pairs[1:12:3]]
    for valid, share in [(faulty, 1), (faulty + pairs[:196], 0.02)]:
        found = relax_checks(profile, valid, LANGUAGES)
        assert (found.warned, found.by_kind) == (share, {"cut_off": share})
        assert (found.profile, found.relaxed) == (profile, [])


def test_a_check_that_warns_too_often_is_widened_and_still_finds_faults():
    profile = Profile.learn(corpus(), LANGUAGES)
    valid = [(source, text[:-1]) for source, text in corpus(100, seed=1)]
    found = relax_checks(profile, valid, LANGUAGES)
    assert found.by_kind["cut_off"] > 0.9 and found.relaxed == ["cut_off"]
    assert not found.profile.unchecked and warned(valid, found.profile) < 0.08
    assert warned([(source, cut(text)) for source, text in valid], found.profile) > 0.9


def test_a_check_is_off_if_nothing_else_helps_but_never_that_of_placeholders():
    profile = Profile.learn(corpus(), LANGUAGES)
    valid = [(f"🎉 {{name}} {source}", text) for source, text in corpus(100, seed=1)]
    found = relax_checks(profile, valid, LANGUAGES)
    assert found.profile.unchecked == ("name",)
    assert kinds(valid[0], found.profile) == {"placeholder"}


def test_misaligned_files_turn_no_check_off():
    pairs = corpus()
    sources, texts = zip(*pairs, strict=True)
    valid = list(zip(sources, texts[1:], strict=False))
    assert not relax_checks(Profile.learn(pairs, LANGUAGES), valid, LANGUAGES).profile.unchecked
