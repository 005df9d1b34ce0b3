"""A made-up text and its translation, in each format of prose. Each sentence has its own name
and number. In subtitles, that is also its minute.
"""

import random
import string

from tests.archives import ARCHIVES, with_paragraphs
from tests.conftest import ENGLISH, GERMAN

WORDS = {"en": ENGLISH, "de": GERMAN, "zh": "甲乙丙丁戊己庚辛壬癸", "th": "กขคงจฉชซญด"}
WORDS["am"] = "ሀለሐመሠረሰቀበተ"
SENTENCE = {
    "en": "Room {} of {} has {}.",
    "de": "Raum {} von {} hat {}.",
    "zh": "{}室的{}有{}。",
    "am": "ክፍል {} የ {} አለው {}፡፡",  # with the stop that people type, which is not Unicode's
    "th": "ห้อง{}ของ{}มี{}",
}


def story(paragraphs, seed):
    """For each paragraph its sentences. Each is a number and the indices of some words."""
    generator = random.Random(seed)
    numbers = iter(sorted(generator.sample(range(1000, 5000), 3 * paragraphs)))
    return [
        [
            (next(numbers), generator.choices(range(10), k=generator.randint(2, 12)))
            for _ in range(generator.randint(1, 3))
        ]
        for _ in range(paragraphs)
    ]


def sentence(content, language):
    number, words = content
    gap = " " * (language in ("en", "de"))
    letters = "".join(random.Random(number).choices(string.ascii_lowercase, k=12))
    name = f"{letters[:6]} {letters[6:]}".title()
    return SENTENCE[language].format(number, name, gap.join(WORDS[language][x] for x in words))


def document(paragraphs, language, format):
    gap = " " * (language != "zh")
    texts = [gap.join(sentence(each, language) for each in own) for own in paragraphs]
    if format in ARCHIVES:
        return with_paragraphs(format, texts)
    if format in ("srt", "vtt"):
        cue = "{0}\n{1:02}:{2:02}:00{3}000 --> {1:02}:{2:02}:05{3}000\n{4}"
        texts = [
            cue.format(n, *divmod(own[0][0], 60), ".,"[format == "srt"], text)
            for n, (own, text) in enumerate(zip(paragraphs, texts, strict=True), 1)
        ]
    texts = [f"<p>{text}</p>" for text in texts] if format == "html" else texts
    return "\n\n".join(["WEBVTT"] * (format == "vtt") + texts) + "\n"
