"""The words of the demo corpus, and which of them make sense together."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Case = Literal["nominative", "accusative", "dative"]


class Pair(NamedTuple):
    en: str
    de: str


class Determiner(NamedTuple):
    en: str
    de: str
    kind: Literal["definite", "indefinite", "number"]
    plural: bool = False


@dataclass(frozen=True, eq=False)
class Noun:
    adjectives: list[Pair]
    determiners: list[Determiner]
    en: str
    article: str
    de: str
    de_plural: str = ""


class Slot(NamedTuple):
    """An object or, given a preposition, a prepositional phrase."""

    nouns: list[Noun]
    case: Case = "accusative"
    preposition: Pair | None = None


class Verb(NamedTuple):
    """A verb lacks the forms that would sound odd, such as "is knowing"."""

    en: dict[str, str]
    de: dict[str, str]
    particle: str
    subjects: list[Noun]
    slots: tuple[Slot | Pair, ...]
    extras: tuple[Slot | Pair, ...]


def pairs(entries: str) -> list[Pair]:
    return [Pair(*entry.split()) for entry in entries.split(",")]


def nouns(adjectives: list[Pair], determiners: list[Determiner], *lines: str) -> list[Noun]:
    return [Noun(adjectives, determiners, *entry.split()) for entry in ",".join(lines).split(",")]


def verb(
    en: str, de: str, subjects: list[Noun], *slots: Slot, extras: tuple[Slot | Pair, ...] = ()
) -> Verb:
    particle, _, de = de.rpartition("|")
    english = dict(zip(("base", "third", "participle", "ing"), en.split(), strict=False))
    german = dict(zip(("base", "third", "participle"), de.split(), strict=False))
    return Verb(english, german, particle, subjects, slots, extras)


# A determiner listed several times is drawn that much more often.
THE = Determiner("the", "der", "definite")
A = Determiner("a", "ein", "indefinite")
THIS = Determiner("this", "dies", "definite")
SINGULAR = [THE, THE, THE, A]
MASS = [THE, Determiner("", "", "indefinite")]
COUNTED = [THE] * 6 + [A] * 5 + [THE._replace(plural=True)] * 3 + [THIS]
COUNTED += [THIS._replace(en="these", plural=True), Determiner("", "", "indefinite", True)]
COUNTED += [Determiner(*pair, "number", True) for pair in pairs("two zwei, three drei, four vier")]
POSSESSIVE = [Determiner(*pair, "definite") for pair in pairs("my mein, his sein, her ihr")]
POSSESSIVE += [Determiner("our", "unser", "definite")]
KIN = [THE, *POSSESSIVE, *(determiner._replace(plural=True) for determiner in POSSESSIVE)]
OWNED = COUNTED + KIN
EIN_WORDS = {"ein", "kein", *(determiner.de for determiner in POSSESSIVE)}

# Columns: masculine, feminine, neuter, plural.
ARTICLES = {
    "nominative": ("der", "die", "das", "die"),
    "accusative": ("den", "die", "das", "die"),
    "dative": ("dem", "der", "dem", "den"),
}
STRONG_ENDINGS = {
    "nominative": ("er", "e", "es", "e"),
    "accusative": ("en", "e", "es", "e"),
    "dative": ("em", "er", "em", "en"),
}
CONTRACTIONS = {"in dem": "im", "in das": "ins", "an dem": "am", "zu dem": "zum", "zu der": "zur"}

# By person. There is no "you" and no "it": English alone does not settle their German.
SUBJECT_PRONOUNS = [pairs("I ich"), pairs("he er, she sie"), pairs("we wir, they sie")]
OBJECT_PRONOUNS = {
    "accusative": pairs("me mich, him ihn, us uns"),
    "dative": pairs("me mir, him ihm, us uns"),
}

SIZE = pairs("big groß, small klein")
AGE = pairs("old alt, new neu")
EMOTION = pairs("happy glücklich, sad traurig")
MOOD = EMOTION + pairs("tired müde, hungry hungrig, friendly freundlich, clever klug")
ADULT = MOOD + pairs("young jung, old alt")
FUR = SIZE + pairs("black schwarz, white weiß, brown braun, hungry hungrig, young jung")
LOOK = SIZE + AGE + pairs("red rot, blue blau, green grün, yellow gelb, dirty schmutzig")
STYLE = AGE + pairs("long lang, short kurz, good gut, funny lustig")
TASTE = pairs("fresh frisch, good gut")
SCENERY = SIZE + pairs("beautiful schön, quiet ruhig")

PEOPLE = nouns(
    ADULT,
    COUNTED,
    "man der Mann Männer, woman die Frau Frauen, teacher der Lehrer Lehrer, doctor der Arzt Ärzte",
    "farmer der Bauer Bauern, student der Student Studenten, baker der Bäcker Bäcker",
    "guest der Gast Gäste, painter der Maler Maler",
)
PEOPLE += nouns(
    MOOD, COUNTED, "child das Kind Kinder, boy der Junge Jungen, girl das Mädchen Mädchen"
)
PEOPLE += nouns(
    MOOD,
    KIN,
    "brother der Bruder Brüder, sister die Schwester Schwestern, friend der Freund Freunde",
    "son der Sohn Söhne, daughter die Tochter Töchter, neighbour der Nachbar Nachbarn",
)
PEOPLE += nouns(MOOD, [THE, *POSSESSIVE], "mother die Mutter, father der Vater, aunt die Tante")
PETS = nouns(FUR, OWNED, "dog der Hund Hunde, cat die Katze Katzen")
BIRDS = nouns(FUR, COUNTED, "bird der Vogel Vögel, duck die Ente Enten, owl die Eule Eulen")
MAMMALS = PETS + nouns(
    FUR,
    COUNTED,
    "horse das Pferd Pferde, cow die Kuh Kühe, pig das Schwein Schweine, mouse die Maus Mäuse",
    "goat die Ziege Ziegen, rabbit das Kaninchen Kaninchen, donkey der Esel Esel",
)
ANIMALS = MAMMALS + BIRDS
CREATURES = PEOPLE + PETS + ANIMALS
FOOD = nouns(
    TASTE + SIZE,
    COUNTED,
    "apple der Apfel Äpfel, banana die Banane Bananen, carrot die Karotte Karotten",
    "tomato die Tomate Tomaten, egg das Ei Eier, cake der Kuchen Kuchen, pear die Birne Birnen",
    "orange die Orange Orangen, sausage die Wurst Würste",
)
FOOD += nouns(TASTE, MASS, "bread das Brot, cheese der Käse, fruit das Obst")
MEALS = nouns(pairs("hot heiß, good gut"), MASS, "soup die Suppe, rice der Reis, meat das Fleisch")
COLD_DRINKS = nouns(pairs("cold kalt, fresh frisch"), MASS, "water das Wasser, milk die Milch")
HOT_DRINKS = nouns(pairs("hot heiß, sweet süß"), MASS, "tea der Tee, coffee der Kaffee")
DRINKS = COLD_DRINKS + HOT_DRINKS
TEXTS = nouns(
    STYLE,
    OWNED,
    "book das Buch Bücher, letter der Brief Briefe, story die Geschichte Geschichten",
    "poem das Gedicht Gedichte, message die Nachricht Nachrichten",
)
SONGS = nouns(STYLE, COUNTED, "song das Lied Lieder")
CLOTHES = nouns(
    LOOK,
    OWNED,
    "hat der Hut Hüte, coat der Mantel Mäntel, shirt das Hemd Hemden, jacket die Jacke Jacken",
)
BELONGINGS = CLOTHES + nouns(
    LOOK,
    OWNED,
    "pen der Stift Stifte, bag die Tasche Taschen, cup die Tasse Tassen, lamp die Lampe Lampen",
    "key der Schlüssel Schlüssel, umbrella der Schirm Schirme, bottle die Flasche Flaschen",
    "plate der Teller Teller, towel das Handtuch Handtücher, basket der Korb Körbe",
)
BELONGINGS += nouns(LOOK, SINGULAR + POSSESSIVE, "ball der Ball, phone das Telefon, clock die Uhr")
VEHICLES = nouns(LOOK, OWNED, "car das Auto Autos, bicycle das Fahrrad Fahrräder")
OPENINGS = nouns(
    LOOK, COUNTED, "door die Tür Türen, window das Fenster Fenster, box die Kiste Kisten"
)
FURNITURE = nouns(LOOK, SINGULAR, "chair der Stuhl, sofa das Sofa, bench die Bank, table der Tisch")
ROOMS = nouns(SIZE, SINGULAR, "kitchen die Küche, room das Zimmer, house das Haus")
GROUNDS = nouns(SCENERY, SINGULAR, "garden der Garten, park der Park, forest der Wald")
SETTLEMENTS = nouns(SCENERY, SINGULAR, "city die Stadt, village das Dorf")
WATERS = nouns(SCENERY, SINGULAR, "lake der See, river der Fluss, pond der Teich")
STOPS = nouns(SIZE + AGE, SINGULAR, "station der Bahnhof, airport der Flughafen")
BUILDINGS = nouns(SIZE + AGE, SINGULAR, "school die Schule, church die Kirche, hotel das Hotel")
TREES = nouns(SIZE, SINGULAR, "tree der Baum")
GOODS = BELONGINGS + VEHICLES + FOOD
DESCRIBED = CREATURES + GOODS + TEXTS + GROUNDS + SETTLEMENTS + DRINKS

IRREGULAR_PLURALS = dict(
    pairs("man men, woman women, child children, mouse mice")
    + pairs("story stories, tomato tomatoes, box boxes")
)
WEAK_NOUNS = {"Bauer", "Junge", "Nachbar", "Student"}
VERBS_WITH_SEIN = {"fahren", "fliegen", "gehen", "kommen", "laufen", "schwimmen", "springen"}

OUTDOORS = Slot(GROUNDS, "dative", Pair("in", "in"))
INDOORS = Slot(ROOMS, "dative", Pair("in", "in"))
IN_TOWN = Slot(SETTLEMENTS, "dative", Pair("in", "in"))
IN_WATER = Slot(WATERS, "dative", Pair("in", "in"))
AT_STOP = Slot(STOPS, "dative", Pair("at", "an"))
UNDER_TREE = Slot(TREES, "dative", Pair("under", "unter"))
ON_FURNITURE = Slot(FURNITURE, "dative", Pair("on", "auf"))
TO_PLACE = Slot(STOPS + BUILDINGS + WATERS, "dative", Pair("to", "zu"))
INTO_ROOM = Slot(ROOMS, "accusative", Pair("into", "in"))
INTO_WATER = Slot(WATERS, "accusative", Pair("into", "in"))
THROUGH_PLACE = Slot(GROUNDS + SETTLEMENTS, "accusative", Pair("through", "durch"))
WITH_SOMEONE = Slot(PEOPLE, "dative", Pair("with", "mit"))
FOR_SOMEONE = Slot(PEOPLE, "accusative", Pair("for", "für"))
RECIPIENT = Slot(PEOPLE, "dative")
PLACE: tuple[Slot | Pair, ...] = (OUTDOORS, INDOORS, UNDER_TREE)
COMPANY = (OUTDOORS, INDOORS, WITH_SOMEONE)
SPEED = tuple(pairs("quickly schnell, slowly langsam"))
VOLUME = tuple(pairs("loudly laut, softly leise"))
ROUTE: tuple[Slot | Pair, ...] = (OUTDOORS, THROUGH_PLACE, INTO_ROOM, *SPEED)

INTRANSITIVE = [
    verb("sleep sleeps slept sleeping", "schlafen schläft geschlafen", CREATURES, extras=PLACE),
    verb("play plays played playing", "spielen spielt gespielt", CREATURES, extras=COMPANY),
    verb("run runs run running", "laufen läuft gelaufen", CREATURES, extras=ROUTE),
    verb("swim swims swum swimming", "schwimmen schwimmt geschwommen", PEOPLE, extras=(IN_WATER,)),
    verb("jump jumps jumped jumping", "springen springt gesprungen", MAMMALS, extras=(INTO_WATER,)),
    verb("fly flies flown flying", "fliegen fliegt geflogen", BIRDS, extras=SPEED),
    verb("sing sings sung singing", "singen singt gesungen", PEOPLE, extras=(*PLACE, *VOLUME)),
    verb("laugh laughs laughed laughing", "lachen lacht gelacht", PEOPLE, extras=VOLUME),
    verb("dance dances danced dancing", "tanzen tanzt getanzt", PEOPLE, extras=COMPANY),
    verb("work works worked working", "arbeiten arbeitet gearbeitet", PEOPLE, extras=COMPANY),
    verb("read reads read reading", "lesen liest gelesen", PEOPLE, extras=PLACE),
    verb("wait waits waited waiting", "warten wartet gewartet", PEOPLE, extras=(AT_STOP, INDOORS)),
]
PREPOSITIONAL = [
    verb("go goes gone going", "gehen geht gegangen", PEOPLE, TO_PLACE),
    verb("drive drives driven driving", "fahren fährt gefahren", PEOPLE, TO_PLACE),
    verb("come comes come coming", "kommen kommt gekommen", PEOPLE + PETS, INTO_ROOM),
    verb("sit sits sat sitting", "sitzen sitzt gesessen", PEOPLE + PETS, ON_FURNITURE),
    verb("speak speaks spoken speaking", "sprechen spricht gesprochen", PEOPLE, WITH_SOMEONE),
    verb("live lives lived", "wohnen wohnt gewohnt", PEOPLE, IN_TOWN),
]
TRANSITIVE = [
    verb("see sees seen", "sehen sieht gesehen", CREATURES, Slot(CREATURES), extras=PLACE),
    verb("hear hears heard", "hören hört gehört", CREATURES, Slot(CREATURES), extras=PLACE),
    verb("chase chases chased chasing", "jagen jagt gejagt", PETS, Slot(ANIMALS)),
    verb("eat eats eaten eating", "essen isst gegessen", PEOPLE, Slot(FOOD + MEALS), extras=PLACE),
    verb("eat eats eaten eating", "fressen frisst gefressen", ANIMALS, Slot(FOOD)),
    verb("drink drinks drunk drinking", "trinken trinkt getrunken", PEOPLE, Slot(DRINKS)),
    verb("drink drinks drunk drinking", "trinken trinkt getrunken", PETS, Slot(COLD_DRINKS)),
    verb("cook cooks cooked cooking", "kochen kocht gekocht", PEOPLE, Slot(MEALS)),
    verb("read reads read reading", "lesen liest gelesen", PEOPLE, Slot(TEXTS), extras=PLACE),
    verb("write writes written writing", "schreiben schreibt geschrieben", PEOPLE, Slot(TEXTS)),
    verb("sing sings sung singing", "singen singt gesungen", PEOPLE, Slot(SONGS)),
    verb("buy buys bought buying", "kaufen kauft gekauft", PEOPLE, Slot(GOODS), extras=(IN_TOWN,)),
    verb("fetch fetches fetched fetching", "holen holt geholt", PEOPLE, Slot(GOODS), FOR_SOMEONE),
    verb("sell sells sold selling", "verkaufen verkauft verkauft", PEOPLE, Slot(GOODS)),
    verb("find finds found", "finden findet gefunden", PEOPLE, Slot(BELONGINGS), extras=PLACE),
    verb("wear wears worn wearing", "tragen trägt getragen", PEOPLE, Slot(CLOTHES)),
    verb("wash washes washed washing", "waschen wäscht gewaschen", PEOPLE, Slot(VEHICLES)),
    verb("visit visits visited visiting", "besuchen besucht besucht", PEOPLE, Slot(PEOPLE)),
    verb("have has", "haben hat", PEOPLE, Slot(BELONGINGS + VEHICLES + PETS)),
    verb("need needs", "brauchen braucht", PEOPLE, Slot(GOODS + FURNITURE)),
    verb("like likes", "mögen mag", PEOPLE, Slot(ANIMALS + FOOD + DRINKS)),
    verb("love loves", "lieben liebt", PEOPLE + PETS, Slot(CREATURES)),
]
DATIVE = [
    verb("help helps helped helping", "helfen hilft geholfen", PEOPLE, RECIPIENT, extras=PLACE),
    verb("thank thanks thanked thanking", "danken dankt gedankt", PEOPLE, RECIPIENT),
    verb("follow follows", "folgen folgt", CREATURES, Slot(CREATURES, "dative")),
]
DITRANSITIVE = [
    verb("give gives given giving", "geben gibt gegeben", PEOPLE, RECIPIENT, Slot(GOODS + TEXTS)),
    verb("show shows shown showing", "zeigen zeigt gezeigt", PEOPLE, RECIPIENT, Slot(BELONGINGS)),
    verb("bring brings brought", "bringen bringt gebracht", PEOPLE, RECIPIENT, Slot(FOOD + DRINKS)),
    verb("send sends sent sending", "schicken schickt geschickt", PEOPLE, RECIPIENT, Slot(TEXTS)),
]
SEPARABLE = [
    verb("open opens opened opening", "auf|machen macht aufgemacht", PEOPLE, Slot(OPENINGS)),
    verb("close closes closed closing", "zu|machen macht zugemacht", PEOPLE, Slot(OPENINGS)),
    verb("call calls called calling", "an|rufen ruft angerufen", PEOPLE, Slot(PEOPLE)),
    verb("invite invites invited inviting", "ein|laden lädt eingeladen", PEOPLE, Slot(PEOPLE)),
    verb("tidy tidies tidied tidying", "auf|räumen räumt aufgeräumt", PEOPLE, Slot(ROOMS)),
    verb("arrive arrives arrived", "an|kommen kommt angekommen", PEOPLE, AT_STOP),
]
REPORTING = [
    verb("say says", "sagen sagt", PEOPLE),
    verb("believe believes", "glauben glaubt", PEOPLE),
    verb("hope hopes", "hoffen hofft", PEOPLE),
]
VERBS = INTRANSITIVE + PREPOSITIONAL + TRANSITIVE + DATIVE + DITRANSITIVE + SEPARABLE
HUMAN_VERBS = [verb for verb in VERBS if PEOPLE[0] in verb.subjects]
COMMON_BASES = {"sleep", "play", "run", "work", "read", "see", "drink", "buy", "have", "like"}
COMMON_VERBS = [verb for verb in VERBS if verb.en["base"] in COMMON_BASES]

HABIT_ADVERBS = pairs("sometimes manchmal, usually normalerweise, perhaps vielleicht")
NOW_ADVERBS = pairs("today heute, now jetzt")
LATER_ADVERBS = pairs("tomorrow morgen, soon bald")
