"""A small grammar that builds an English sentence and its German translation side by side."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from scripts.demo import lexicon
from scripts.demo.lexicon import PEOPLE, THE, VERBS, Case, Determiner, Noun, Pair, Slot, Verb

Construction = Callable[[Random], Pair]
FIRST, THIRD, PLURAL = range(3)
NOTHING, COMMA, QUESTION_MARK = Pair("", ""), Pair("", ","), Pair("?", "?")


class Tense(NamedTuple):
    """The form of the main verb, and each language's auxiliary by person, if it has one."""

    form: str
    en: Sequence[str] = ()
    de: Sequence[str] = ()


BE, SEIN = ("am", "is", "are"), ("bin", "ist", "sind")
PRESENT = Tense("base")
DO_SUPPORT = Tense("base", ("do", "does", "do"))
PROGRESSIVE = Tense("ing", BE)
PERFECT = Tense("participle", ("have", "has", "have"), ("habe", "hat", "haben"))
FUTURE = Tense("base", ["will"] * 3, ("werde", "wird", "werden"))
MODALS = [
    Tense("base", ["can"] * 3, ("kann", "kann", "können")),
    Tense("base", ["must"] * 3, ("muss", "muss", "müssen")),
    Tense("base", ["should"] * 3, ("sollte", "sollte", "sollten")),
]
STATING = [PRESENT, PRESENT, PRESENT, PROGRESSIVE, PERFECT, FUTURE]
SUPPORTED = [DO_SUPPORT if tense is PRESENT else tense for tense in STATING]


def join(*parts: Pair) -> Pair:
    return Pair(*(" ".join(filter(None, side)) for side in zip(*parts, strict=True)))


class Subject(NamedTuple):
    words: Pair
    person: int = THIRD
    noun: Noun | None = None


class Clause(NamedTuple):
    """The fields of a clause, which German arranges in three ways."""

    subject: Pair
    finite: Pair
    rest: Pair
    particle: str = ""

    def verb_second(self) -> Pair:
        return join(self.subject, self.finite, self.rest, Pair("", self.particle))

    def verb_first(self) -> Pair:
        return join(self.finite, self.subject, self.rest, Pair("", self.particle))

    def verb_last(self) -> Pair:
        german = join(self.subject, self.rest, Pair("", self.particle + self.finite.de)).de
        return Pair(self.verb_second().en, german)


def inflect(determiner: Determiner, adjective: Pair, noun: Noun, case: Case) -> Pair:
    column = 3 if determiner.plural else lexicon.ARTICLES["nominative"].index(noun.article)
    ending = lexicon.STRONG_ENDINGS[case][column]
    ein_is_bare = case != "dative" and ending in ("er", "es")
    article = determiner.de
    if article == "der":
        article = lexicon.ARTICLES[case][column]
    elif article == "dies" or (article in lexicon.EIN_WORDS and not ein_is_bare):
        article += ending
    # The case is marked once: by the determiner if it has an ending, or else by the adjective.
    if determiner.de == "der" or article != determiner.de:
        ending = "en" if determiner.plural or case == "dative" or ending == "en" else "e"
    attribute = adjective.de and adjective.de.removesuffix("e") + ending

    english, german = noun.en, noun.de
    if determiner.plural:
        english, german = lexicon.IRREGULAR_PLURALS.get(english, english + "s"), noun.de_plural
        if case == "dative" and not german.endswith(("n", "s")):
            german += "n"
    elif german in lexicon.WEAK_NOUNS and case != "nominative":
        german = noun.de_plural
    vowel_follows = (adjective.en or english)[0] in "aeiou"
    opener = "an" if determiner.en == "a" and vowel_follows else determiner.en
    return join(Pair(opener, article), Pair(adjective.en, attribute), Pair(english, german))


def genitive(owner: Noun) -> str:
    if owner.article == "die":
        return f"der {owner.de}"
    if owner.de in lexicon.WEAK_NOUNS:
        return f"des {owner.de_plural}"
    one_syllable = len(re.findall("[aeiouäöü]+", owner.de.lower())) == 1
    return f"des {owner.de}{'es' if one_syllable else 's'}"


def conjugate(verb: Verb, person: int) -> Pair:
    first = "mag" if verb.de["base"] == "mögen" else verb.de["base"].removesuffix("n")
    german = (first, verb.de["third"], verb.de["base"])[person]
    return Pair(verb.en["third" if person == THIRD else "base"], german)


def draw_adjective(random: Random, noun: Noun) -> Pair:
    return random.choice(noun.adjectives) if random.random() < 0.35 else NOTHING


def draw_subject(random: Random, nouns: list[Noun], definite: bool = False) -> Subject:
    noun = random.choice(nouns)
    if noun in PEOPLE and random.random() < 0.25:
        person = random.choice((FIRST, THIRD, PLURAL))
        return Subject(random.choice(lexicon.SUBJECT_PRONOUNS[person]), person)
    options = [d for d in noun.determiners if (d.kind == "definite" if definite else d.en)]
    determiner = random.choice(options)
    # A definite subject is about to be described; "the old man is young" must not arise.
    adjective = NOTHING if definite else draw_adjective(random, noun)
    words = inflect(determiner, adjective, noun, "nominative")
    return Subject(words, PLURAL if determiner.plural else THIRD, noun)


def fill(random: Random, slot: Slot, subject: Subject, negated: bool) -> Pair:
    noun = random.choice([noun for noun in slot.nouns if noun is not subject.noun])
    # Only a noun subject gets a pronoun object, which rules out "I see me".
    if noun in PEOPLE and subject.noun and random.random() < 0.15:
        return join(slot.preposition or NOTHING, random.choice(lexicon.OBJECT_PRONOUNS[slot.case]))
    options = [d for d in noun.determiners if not (negated and d.kind == "number")]
    if slot.case == "dative" and not slot.preposition:
        options = [d for d in options if d.kind == "definite"]
    determiner = random.choice(options)
    if negated and determiner.kind == "indefinite" and not slot.preposition:
        determiner = determiner._replace(de="kein")
    phrase = inflect(determiner, draw_adjective(random, noun), noun, slot.case)
    english, german = join(slot.preposition or NOTHING, phrase)
    for long, short in lexicon.CONTRACTIONS.items():
        german = german.replace(long + " ", short + " ")
    return Pair(english, german)


def build(
    random: Random, verb: Verb, subject: Subject, tense: Tense = PRESENT, negated: bool = False
) -> Clause:
    objects, adverbials = [NOTHING], [NOTHING]
    for slot in verb.slots:
        words = fill(random, slot, subject, negated) if isinstance(slot, Slot) else slot
        (objects if isinstance(slot, Slot) and not slot.preposition else adverbials).append(words)
    # "nicht" follows the objects, unless "kein" has negated one of them.
    if negated and not objects[-1].de.startswith("kein"):
        objects.append(Pair("", "nicht"))
    rest = join(*objects, *adverbials)

    finite, particle = conjugate(verb, subject.person), verb.particle
    if tense.en:
        finite = finite._replace(en=tense.en[subject.person])
        rest = join(Pair("not" if negated else "", ""), Pair(verb.en[tense.form], ""), rest)
    if tense.de:
        takes_sein = tense is PERFECT and verb.de["base"] in lexicon.VERBS_WITH_SEIN
        finite = finite._replace(de=(SEIN if takes_sein else tense.de)[subject.person])
        final = verb.de["participle"] if tense is PERFECT else particle + verb.de["base"]
        rest, particle = join(rest, Pair("", final)), ""
    return Clause(subject.words, finite, rest, particle)


def draw_clause(
    random: Random,
    verbs: list[Verb] = VERBS,
    tenses: Sequence[Tense] = (),
    subject: Subject | None = None,
    extra_chance: float = 0.4,
    negated: bool = False,
) -> Clause:
    tense = random.choice(tenses or [PRESENT])
    # Verbs of state have no participle, and that keeps them from modals and the future too.
    needed = "participle" if tense.de else tense.form
    verb = random.choice([verb for verb in verbs if needed in verb.en])
    if verb.extras and random.random() < extra_chance:
        verb = verb._replace(slots=(*verb.slots, random.choice(verb.extras)))
    return build(random, verb, subject or draw_subject(random, verb.subjects), tense, negated)


def describe(
    random: Random, subject: Subject, options: list[Pair], negated: bool = False
) -> Clause:
    rest = join(Pair("not", "nicht") if negated else NOTHING, random.choice(options))
    return Clause(subject.words, Pair(BE[subject.person], SEIN[subject.person]), rest)


def statement(verbs: list[Verb], *tenses: Tense, extra_chance: float = 0.4) -> Construction:
    return lambda random: draw_clause(random, verbs, tenses, None, extra_chance).verb_second()


def copula(random: Random) -> Pair:
    subject = draw_subject(random, lexicon.DESCRIBED, definite=True)
    adjectives = subject.noun.adjectives if subject.noun else lexicon.ADULT
    if random.random() < 0.2:
        return join(describe(random, subject, adjectives).verb_first(), QUESTION_MARK)
    return describe(random, subject, adjectives, negated=random.random() < 0.2).verb_second()


def possession(random: Random) -> Pair:
    owner, noun = random.choice(PEOPLE), random.choice(lexicon.PETS + lexicon.BELONGINGS)
    words = Pair(f"the {owner.en}'s {noun.en}", f"{noun.article} {noun.de} {genitive(owner)}")
    return describe(random, Subject(words), noun.adjectives).verb_second()


def negation(random: Random) -> Pair:
    return draw_clause(random, tenses=SUPPORTED, negated=True).verb_second()


def yes_no_question(random: Random) -> Pair:
    # First place capitalises a German verb; few verbs go there, so that each form is frequent.
    simple = (lexicon.COMMON_VERBS, [DO_SUPPORT, DO_SUPPORT, PROGRESSIVE])
    verbs, tenses = random.choice([simple, (VERBS, [PERFECT, FUTURE, *MODALS])])
    return join(draw_clause(random, verbs, tenses).verb_first(), QUESTION_MARK)


def wh_question(random: Random) -> Pair:
    word = random.choice(lexicon.pairs("who wer, what was, where wo, why warum"))
    if word.en == "who":
        clause = draw_clause(random, lexicon.HUMAN_VERBS, STATING, Subject(word))
        return join(clause.verb_second(), QUESTION_MARK)
    verbs = lexicon.INTRANSITIVE if word.en == "where" else VERBS
    if word.en == "what":
        verbs = [verb._replace(slots=()) for verb in lexicon.TRANSITIVE]
    clause = draw_clause(random, verbs, SUPPORTED, extra_chance=0)
    return join(word, clause.verb_first(), QUESTION_MARK)


def imperative(random: Random) -> Pair:
    """Always the polite form, so that the English settles the German."""
    actions = [verb for verb in lexicon.HUMAN_VERBS if "ing" in verb.en]
    clause = draw_clause(random, actions, subject=Subject(Pair("", "Sie"), PLURAL))
    return join(Pair("please", "bitte"), clause.verb_first())


def fronted_adverb(random: Random) -> Pair:
    habit, now = (lexicon.HABIT_ADVERBS, PRESENT), (lexicon.NOW_ADVERBS, PROGRESSIVE)
    adverbs, tense = random.choice([habit, now, (lexicon.LATER_ADVERBS, FUTURE)])
    clause = draw_clause(random, tenses=[tense])
    return join(random.choice(adverbs), Pair(clause.verb_second().en, clause.verb_first().de))


def because_clause(random: Random) -> Pair:
    subject = draw_subject(random, PEOPLE, definite=True)
    feeling = describe(random, subject, lexicon.EMOTION).verb_second()
    return join(feeling, COMMA, Pair("because", "weil"), draw_clause(random).verb_last())


def that_clause(random: Random) -> Pair:
    report = draw_clause(random, lexicon.REPORTING).verb_second()
    return join(
        report, COMMA, Pair("that", "dass"), draw_clause(random, VERBS, STATING).verb_last()
    )


def relative_clause(random: Random) -> Pair:
    noun = random.choice(lexicon.CREATURES)
    pronoun = Subject(Pair("who" if noun in PEOPLE else "that", noun.article), THIRD, noun)
    verbs = [verb for verb in VERBS if noun in verb.subjects]
    relative = draw_clause(random, verbs, STATING, pronoun).verb_last()
    head = join(inflect(THE, NOTHING, noun, "nominative"), COMMA, relative, COMMA)
    return describe(random, Subject(head), noun.adjectives).verb_second()


def coordination(random: Random) -> Pair:
    first = draw_clause(random, lexicon.INTRANSITIVE).verb_second()
    conjunction = random.choice([Pair("and", "und"), Pair(", but", ", aber")])
    return join(first, conjunction, draw_clause(random).verb_second())


# Each name maps to its weight and its builder.
CONSTRUCTIONS: dict[str, tuple[int, Construction]] = {
    "intransitive": (6, statement(lexicon.INTRANSITIVE, extra_chance=0)),
    "transitive": (14, statement(lexicon.TRANSITIVE)),
    "dative object": (2, statement(lexicon.DATIVE)),
    "ditransitive": (4, statement(lexicon.DITRANSITIVE)),
    "adverbial": (8, statement(lexicon.INTRANSITIVE + lexicon.PREPOSITIONAL, extra_chance=1)),
    "separable verb": (3, statement(lexicon.SEPARABLE)),
    "progressive": (5, statement(VERBS, PROGRESSIVE)),
    "perfect": (6, statement(VERBS, PERFECT)),
    "future": (3, statement(VERBS, FUTURE)),
    "modal": (5, statement(VERBS, *MODALS)),
    "copula": (5, copula),
    "genitive": (3, possession),
    "negation": (6, negation),
    "yes/no question": (5, yes_no_question),
    "wh-question": (5, wh_question),
    "imperative": (2, imperative),
    "fronted adverb": (5, fronted_adverb),
    "weil clause": (4, because_clause),
    "dass clause": (4, that_clause),
    "relative clause": (4, relative_clause),
    "coordination": (4, coordination),
}


def punctuate(words: str) -> str:
    text = re.sub(" ([,?])", r"\1", words[0].upper() + words[1:])
    return text if text.endswith("?") else text + "."


def draw_sentence(random: Random) -> Pair:
    weights, builders = zip(*CONSTRUCTIONS.values(), strict=True)
    (builder,) = random.choices(builders, weights)
    return Pair(*map(punctuate, builder(random)))
