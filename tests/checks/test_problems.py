import random
import re

import pytest

from mtrain.checks.problems import CHECKS, Problem, find_problems
from mtrain.copying.placeholders import IN_OTHER_FORMAT
from scripts.checks import DAMAGES, warned_share, wmt22


def problems(languages, source, translation, **options):
    first, second = languages.split()
    return find_problems(source, translation, (None if first == "?" else first, second), **options)


@pytest.mark.parametrize(
    "case",
    [
        "en de | 3 dogs play. | Drei Hunde spielen.",
        "en de | Twenty-five dogs play. | 25 Hunde spielen.",
        "en de | She is 21 years old. | Sie ist einundzwanzig Jahre alt.",
        "en fr | He is 97 years old. | Il a quatre-vingt-dix-sept ans.",
        "en fr | It cost 80,000 euros. | Cela a coûté quatre-vingt mille euros.",
        "en fr | About 30 people came. | Une trentaine de personnes sont venues.",
        "en de | She is in her twenties. | Sie ist in ihren 20ern.",
        "en de | It was in the eighties. | Es war in den 80ern.",
        "en de | It has 205 rooms. | Es hat zweihundertfünf Zimmer.",
        "de en | Es hat 200 Zimmer. | It has two hundred rooms.",
        "de en | Es sind 12 Eier. | There are a dozen eggs.",
        "en el | We saw 3 dogs there. | Είδαμε τρία σκυλιά εκεί.",
        "en ko | We saw 3 dogs there. | 우리는 거기서 개 세 마리를 보았다.",
        "en cs | We saw 3 dogs there. | Viděli jsme tam tři psy.",
        "? de | Widźachmy tam tři psy. | Wir sahen dort 3 Hunde.",
        "en zh | I have 3 dogs. | 我有三只狗。",
        "en zh | It cost 5 million dollars. | 它花了500万美元。",
        "en zh | It cost $1.25bn. | 它花了12亿5000万美元。",
        "en zh | It was in 2019. | 那是在二〇一九年。",
        "en zh | It began in the 1990s. | 它始于20世纪90年代。",
        "en zh | We give you 20% off. | 我们给你打八折。",
        "en ru | It cost 2,500,000 euros. | Это стоило 2,5 млн евро.",
        "en de | It costs 1,250.50 euros. | Es kostet 1.250,5 Euro.",
        "en fr | It costs 1,250 euros. | Il coûte 1\u202f250 euros.",
        "en hi | It costs 125,000 rupees. | इसकी कीमत १,२५,००० रुपये है।",
        "en ar | It was in the year 2024. | كان ذلك في عام ٢٠٢٤.",
        "en de | It opens on March 5, 2021. | Es öffnet am 05.03.2021.",
        "en ja | It opens on March 5. | 3月5日に開きます。",
        "en de | We meet at 3 pm. | Wir treffen uns um 15:00 Uhr.",
        "en de | We meet at 3:30 p.m. | Wir treffen uns um 15.30 Uhr.",
        "en fr | We meet at 8 in the evening. | On se retrouve à 20h.",
        "en de | We walked 10 miles. | Wir gingen 16 Kilometer.",
        "en de | He is 5 ft 10 tall. | Er ist 1,78 m groß.",
        "en de | It is 80 degrees. | Es sind 27 Grad.",
        "en fr | In the 19th century. | Au XIXe siècle.",
        "en tr | Prices rose by 50%. | Fiyatlar %50 arttı.",
        "tr en | Fiyatlar %50 arttı. | Prices rose by 50%.",
        "en de | Buy the X200 on YouTube. | Kauf das X-200 auf Youtube.",
        "en cs | I saw it on YouTube. | Viděl jsem to na YouTubu.",
        "en zh | Send it on WeChat. | 用微信发送。",
        "en ru | McCain said so. | Так сказал Маккейн.",
        "en de | The teachers came. | Die LehrerInnen kamen.",
        "en de | {a} follows {b} | {b} kommt vor {a}",
        "en de | Salt &amp; pepper | Salz und Pfeffer",
        "en de | Router | Router",
        "en de | Google Cloud Storage | Google Cloud Storage",
        "en zh | Wi-Fi | Wi-Fi",
        "en-US en-GB | This is the same in both. | This is the same in both.",
        "en sr | This is a good house. | Ovo je dobra kuća.",
        "en de | The woman who sees the cat. | Die Frau, die die Katze sieht.",
        "en de | Because she sees them. | Weil sie sie sieht.",
        "en fr | We wash ourselves. | Nous nous lavons.",
        "en de | It is really big. | Es ist wirklich, wirklich groß.",
        "en de | The smugglers who appeared. | Die erschienenen Menschenschmuggler.",
        "en id | The children play. | Anak-anak bermain.",
        "en tr | He walked slowly. | Yavaş yavaş yürüdü.",
        "en zh | Let us look into it. | 我们研究研究吧。",
        "en de | No, no, no, no! | Nein, nein, nein, nein!",
        "en th | I like this house. | ฉันชอบบ้านหลังนี้",
        "en th | Ha ha, that is funny. | ฮ่าฮ่าฮ่า ตลกจังเลย",
        "en ko | I really like this house. | 나는 이 집이 정말 좋아요.",
        "en de |  | ",
        "en de | It weighs 1,500 kg. | Es wiegt 1.500 kg.",
        "en de | It weighs 1.250 kg. | Es wiegt 1,25 kg.",
        "en de | It weighs 1.250 kg. | Es wiegt 1,250 kg.",
        "en tr | It weighs 1,500 kg. | Ağırlığı 1,500 kg.",
        "en de | It weighs 1,500 kg. | Es wiegt 1,5 Tausend kg.",
        "? de | Waži 1,500 kg. | Es wiegt 1,5 kg.",
        "en de | It is 45 miles (72 km) away. | Es ist 72 km entfernt.",
        "en de | It is -5 °C outside. | Draußen sind es −5 °C.",
        "en de | It is -5 °C outside. | Draußen sind es minus 5 °C.",
        "en de | It is -5 °C outside. | Draußen sind es 5 Grad unter null.",
        "en ru | It is -5 °C outside. | На улице минус 5 градусов.",
        "en zh | It is -5 °C outside. | 外面是零下5度。",
        "de en | Draußen sind es -5 Grad. | It is 5 below outside.",
        "en de | Read pages 5 -10 now. | Lies die Seiten 5 bis 10.",
        "zu en | Bangu -384 abantu. | There are 384 people.",
        "en de | It cost 5 billion euros. | Es kostete 5 Milliarden Euro.",
        "en de | It cost 5 billion euros. | Es kostete 5 Mrd. Euro.",
        "en de | It cost 1.5 billion euros. | Es kostete 1.500 Millionen Euro.",
        "en de | It cost half a billion. | Es kostete 500 Millionen.",
        "en de | From 5 million to 2 billion. | Von 5 Mio. auf 2 Milliarden.",
        "en es | It cost 5 billion euros. | Costó 5 mil millones de euros.",
        "en es | It cost billions of euros. | Costó miles de millones de euros.",
        "en hi | Millions of people came there. | वहाँ लाखों लोग आए थे।",
        "en am | The town has 340 houses. | ከተማው ፫፻፵ ቤቶች አሉት።",
        "en am | He opened the door early. | መምህሩ በሩን በጠዋት ከፈተ፡፡",
        "en ko | It cost £125m in all. | 모두 1억 2500만 파운드였다.",
        "ko en | 안나 밀러(Anna Miller)가 뉴욕(New York)에 산다. | Anna Miller lives in New York.",
        "de en | Es ist 300 km entfernt. | It is 300 km (190 miles) away.",
        "en hi | He is 47 years old. | वह सैंतालीस साल का है।",
        "en hi | He opened the door early. | उसने दरवाज़ा जल्दी खोला |",
        "en el | Did you close the kitchen window? | Έκλεισες το παράθυρο της κουζίνας;",
        "zu en | Udadewethu uhlala eThekwini. | My sister lives in Durban.",
        "en sn | It was built in 1939. | Yakavakwa mugore ra1939.",
        "en ha | It was built in 1939. | An gina shi a shekarar1939.",
        "en yo | They sell various clothes. | Wọ́n ń ta oríṣiiríṣii aṣọ.",
    ],
)
def test_what_translators_write_is_no_fault(case):
    assert problems(*case.split(" | ")) == []


@pytest.mark.parametrize(
    "case",
    [
        "en de | It has 250 MB. | Es hat 205 MB. | number | 250",
        "en de | It has 1,250 rooms. | Es hat viele Zimmer. | number | 1,250",
        "en de | It weighs 2.5 kg. | Es wiegt 25 kg. | number | 2.5",
        "en de | 3 dogs play. | Vier Hunde spielen. | number | 3",
        "en de | 3 dogs play. | 15 Hunde spielen. | number | 3",
        "en de | Three dogs play. | 4 Hunde spielen. | number | 4",
        "en el | We saw 3 dogs there. | Είδαμε σκυλιά εκεί. | number | 3",
        "en cs | We saw 3 dogs. | Viděli jsme 4 psy. | number | 3",
        "en de | It has 250 MB. | Es hat 250 MB 250. | number | 250",
        "en zh | It cost 5 million. | 它花了50万。 | number | 5",
        "en zh | It opens in March. | 它在4月开业。 | number | 4",
        "en de | Call 12345678901234567890. | Ruf 12345678901234567891 an. | number | "
        "12345678901234567890",
        "en de | It weighs 1,500 kg. | Es wiegt 1,5 kg. | number | 1,500",
        "en de | It costs 1,200 euros. | Es kostet 1,20 Euro. | number | 1,200",
        "en de | It weighs 1.5 kg. | Es wiegt 1.500 kg. | number | 1.5",
        "en de | It weighs 1.250 kg. | Es wiegt 1250 kg. | number | 1.250",
        "de en | Es wiegt 1.500 kg. | It weighs 1.5 kg. | number | 1.500",
        "en fr | At 3 pm it had 2,000 kg. | À 15 h, il avait 2 kg. | number | 2,000",
        "en de | It is -5 °C outside. | Draußen sind es 5 °C. | number | -5",
        "en de | It is 5 °C outside. | Draußen sind es -5 °C. | number | -5",
        "en ru | From -5 to 5 degrees. | От 5 до 5 градусов. | number | -5",
        "en zh | It is −12.5 °C outside. | 外面是12.5度。 | number | −12.5",
        "en de | It cost 5 million. | Es kostete 5 Milliarden. | number | 5 million",
        "en de | It cost 5 billion. | Es kostete 5 Billionen. | number | 5 billion",
        "en de | It cost $5bn in all. | Es kostete 5 Mio. Dollar. | number | 5bn",
        "en de | It cost a million. | Es kostete eine Milliarde. | number | million",
        "en fr | It cost two million. | Cela a coûté deux milliards. | number | two million",
        "en de | It cost 5 million euros. | Es kostete 5 Euro. | number | 5 million",
        "en de | From 5 million to 6 million. | Von 5 Mio. auf 6 Mrd. | number | 6 million",
        "en ru | It cost 5 million. | Это стоило 5 млрд. | number | 5 million",
        "en zh | It cost 5 million. | 它花了5亿。 | number | 5 million",
        "en sw | It cost 5 million. | Iligharimu bilioni 5. | number | 5 million",
        "en am | The town has 340 houses. | ከተማው ፫፻፶ ቤቶች አሉት። | number | 340",
        "en sn | It was built in 1939. | Yakavakwa mugore ra1938. | number | 1939",
        "zu en | Ngiyibone kuYouTube. | I saw it on Yotub. | name | YouTube",
        "en de | They play there. | Sie spielen spielen dort. | repetition | spielen spielen",
        "en tr | He walked slowly. | Yavaş yavaş yavaş yürüdü. | repetition | Yavaş yavaş",
        "en de | Open GitHub. | Öffne Gubub. | name | GitHub",
        "en zh | Open GitHub. | 打开Gubub。 | name | GitHub",
        "en de | Buy the X200. | Kauf das X2000. | name | X200",
        "en zh | Buy the X200 now. | 现在购买X300吧。 | name | X200",
        "en de | Good work 🎉 | Gute Arbeit | name | 🎉",
        "en de | Hello {name}! | Hallo {Name}! | placeholder | {name}",
        "en de | Hello you! | Hallo %s! | placeholder | %s",
        "en de | %s has %d | %d hat %s | placeholder | %s",
        "en de | <b>Stop</b> it | </b>Halt<b> es | placeholder | <b>",
        "en tr | Open the file %1 | Dosyayı şimdi aç | placeholder | %1",
        "en de | The dog runs. | The dog runs. | untranslated | The dog runs.",
        "zh en | 狗在公园里跑。 | 狗在公园里跑。 | untranslated | 狗在公园里跑。",
        "en de | Two dogs play. | Zwei Hunde Hunde spielen. | repetition | Hunde Hunde",
        "en de | Open the file | Dateidateidatei öffnen | repetition | Dateidateidatei",
        "en de | He sits and waits. | Er sitzt und wartet ! ! ! | repetition | ! ! !",
        "de en | Ja | Yeseses | repetition | Yeseses",
        "en de | He sits and waits. | Er sitzt und und und wartet. | repetition | und und",
        "en zh | He is sitting and waiting there. | 他坐着等待等待等待。 | repetition | 等待等待",
        "en zh | Thank you all very much. | 谢谢你们。谢谢你们。 | repetition | 谢谢你们。谢谢你们",
        "en th | I like this house. | ฉันชอบบ้านบ้านบ้านบ้าน | repetition | ฉันชอบบ้านบ้านบ้านบ้าน",
        "en ta | This is a house. | இது வீடுவீடுவீடுவீடு. | repetition | வீடுவீடுவீடுவீடு",
        "en de | A man in a blue shirt is standing on a ladder. | Ein Mann. | length | Ein Mann.",
        "en de | A man is standing. |  | length | ",
        "en de | A man is standing on a long ladder. | Ein Mann steht auf einer | cut_off | "
        "Ein Mann steht auf einer",
        "en zh | I was late. The bus did not come at all. | 我迟到了。 | cut_off | 我迟到了。",
    ],
)
def test_each_fault_is_found_with_its_text(case):
    languages, source, translation, kind, text = case.split(" | ")
    assert problems(languages, source, translation) == [Problem(kind, text)]


def test_terms_count_in_compounds_and_as_often_as_they_are_needed():
    def missing(translation, *terms):
        return problems("en de", "The phone number", translation, terms=terms)

    assert not missing("Die Telefonnummer", ["Nummer"], ["Handy", "Telefon"])
    assert missing("Die Telefonnummer", ["Nummer"], ["Nummer"]) == [("term", "Nummer")]
    assert missing("Der Telefonpreis", ["eis"]) == [("term", "eis")]


def test_the_markup_decides_what_a_placeholder_is():
    texts = "en de", "Hello $user", "Hallo $nutzer"
    assert not problems(*texts)
    assert problems(*texts, markup=IN_OTHER_FORMAT) == [("placeholder", "$user")]


def test_any_number_passes_in_a_local_format_and_fails_with_another_digit():
    rng = random.Random(0)
    for _ in range(500):
        english = f"{rng.uniform(2, 10 ** rng.randint(1, 9)):,.{rng.choice([0, 1, 2])}f}"
        german = english.translate(str.maketrans(",.", rng.choice([".,", "\xa0,", "'."])))
        source = f"The price is {english} euros."
        assert not problems("en de", source, f"Der Preis ist {german} Euro.")
        place = rng.choice([each.start() for each in re.finditer(r"\d", german)])
        digit = (int(german[place]) + rng.randint(1, 9)) % 10
        changed = f"Der Preis ist {german[:place]}{digit}{german[place + 1 :]} Euro."
        assert problems("en de", source, changed) == [("number", english)], changed


def test_any_text_can_be_checked_and_a_quoted_literal_is_in_one_of_the_texts():
    rng = random.Random(0)
    parts = [
        *" .,:%-{}<>&İß²½三万十〇。٣\0\n🎉",
        "1",
        "000",
        "X2",
        "one",
        "m",
        "ft",
        "%s",
        "IV",
        " -5",
        " million",
        "Milliarden",
        "9" * 400,
    ]
    languages = ["en", "de", "zh", "tr", "hsb", "und", "xx-nonsense", ""]
    for _ in range(1000):
        source, text = ("".join(rng.choices(parts, k=rng.randint(0, 12))) for _ in range(2))
        pair = rng.choice([None, *languages]), rng.choice(languages)
        for kind, quoted in find_problems(source, text, pair):
            assert kind in CHECKS
            assert (
                kind not in ("number", "name", "placeholder") or quoted in source or quoted in text
            )
        assert {kind for kind, _ in find_problems(source, source, pair)} <= {"untranslated"}


def test_human_references_pass_and_damaged_ones_do_not(real_data):
    if not (real_data / "wmt22").is_dir():
        pytest.skip("MTRAIN_DATA has no wmt22/")
    for corpus in wmt22(real_data):
        warned = sum(bool(find_problems(*pair, corpus.languages)) for pair in corpus.pairs)
        assert warned <= 0.04 * len(corpus.pairs)
        for damage in ("digit changed", "33-50% cut", "source copied", "phrase loops"):
            assert warned_share(corpus, DAMAGES[damage], step=4) > 0.9
