import pytest

CLEAN = [("A dog", "Ein Hund"), ("Yes, please", "Ja, bitte")]


def test_a_quote_in_tsv_is_text_and_a_row_of_another_width_is_counted(rows):
    text = '"Wait\tWarte\nzero\tnull\n\nnow"\t007\nalone\na\tb\tc\n\tleer\n'
    assert [(*row[:2], *row[3:5]) for row in rows("a.tsv", text)] == [
        ('"Wait', "Warte", 1, None),
        ("zero", "null", 2, None),
        ('now"', "007", 4, None),
        ("alone", "", 5, "malformed"),
        ("a", "b | c", 6, "malformed"),
        ("", "leer", 7, None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'A dog,Ein Hund\n"Yes, please","Ja, bitte"\n',
        'A dog, Ein Hund\n"Yes, please", "Ja, bitte" \n',
        "A dog;Ein Hund\nYes, please;Ja, bitte\n",
        "sep=;\r\nA dog;Ein Hund\r\nYes, please;Ja, bitte\r\n",
        "\ufeffDeutsch;Englisch\nEin Hund;A dog\n;\nJa, bitte;Yes, please",
        "Sentences, part 1\n\nEN;DE;\nA dog;Ein Hund;\nYes, please;Ja, bitte;\n",
        "en;de\nA dog;Ein Hund\nen;de\nYes, please;Ja, bitte\n",
        "en;de\nA dog;Ein Hund;\nYes, please;Ja, bitte;\n",
        ";Target (de-DE);English (US)\n0;Ein Hund;A dog\n1;Ja, bitte;Yes, please\n",
        "id;text_de;text_en\n0;Ein Hund;A dog\n1;Ja, bitte;Yes, please\n",
        "Target text;source_text\nEin Hund;A dog\nJa, bitte;Yes, please\n",
        *(
            f"{header}\nEin Hund;A dog\nJa, bitte;Yes, please\n"
            for header in [
                "German [de];English [en]",
                "German - Germany;English - United States",
                "German words/sentences;English words/sentences",
                "lang_de;lang_en",
                "target_text;input_text",
                "msgstr;msgid",
            ]
        ),
        "Text;Translation\nA dog;Ein Hund\nYes, please;Ja, bitte\n",
        'en;de\n"A\r\ndog";Ein\rHund\nYes, please;Ja, bitte\n',
    ],
)
def test_csv_as_people_save_it(pairs, text):
    assert pairs("a.csv", text) == CLEAN


@pytest.mark.parametrize(
    "first",
    [
        *[("No", "Nein"), ("It", "Es"), ("so", "so"), ("source", "Quelle")],
        *[("German", "Deutsch"), ("English", "Englisch"), ("French", "Französisch")],
        *[("English", "Englische Sprache"), ("Sentence 1", "Satz 1"), ("Notes", "Note")],
        *[("Player 1", "Player 2"), ("Plan A", "Plan B")],
        *[("Column", "Spalte"), ("Column A", "Spalte A"), ("Original text", "Texte original")],
    ],
)
def test_a_first_pair_is_not_taken_for_a_header(pairs, first):
    assert pairs("a.tsv", "\t".join(first) + "\nA dog\tEin Hund\n") == [first, CLEAN[0]]


@pytest.mark.parametrize("first", [("English", "Anglais"), ("it", "es")])
def test_a_first_row_that_may_be_either_is_settled_by_numbers(pairs, refusal, first):
    assert "columns: [" in refusal("a.tsv", "\t".join(first) + "\nA dog\tEin Hund\n")
    assert pairs("a.tsv", columns=[0, 1]) == [first, CLEAN[0]]


@pytest.mark.parametrize("columns", [[2, 1], ["Text", "translation"], ["2", "Translation"]])
def test_columns_by_name_or_number_leave_out_the_header(pairs, columns):
    assert pairs("a.csv", "id,translation,text\n1,Ein Hund,A dog\n", columns=columns) == CLEAN[:1]


def test_a_row_above_the_header_that_may_be_a_pair_is_counted(pairs):
    text = "Title\nExported,today\nen,de\nA dog,Ein Hund\n"
    assert pairs("a.csv", text) == [("Exported", "today", "malformed"), CLEAN[0]]


def test_of_a_header_in_two_rows_the_lower_counts(pairs):
    text = "Source,Target\nde,en\nEin Hund,A dog\n"
    assert pairs("a.csv", text) == [("Source", "Target", "malformed"), CLEAN[0]]


def test_both_kinds_of_tatoeba_export(pairs, refusal):
    credit = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"
    assert pairs("deu.txt", "".join(f"{en}\t{de}\t{credit}\n" for en, de in CLEAN)) == CLEAN
    export = "".join(f"127{n}\t{en}\t7{n}\t{de}\n" for n, (en, de) in enumerate(CLEAN))
    assert "`{path: export.tsv, columns: [1, 3]}`" in refusal("export.tsv", export)
    assert pairs("export.tsv", columns=[1, 3]) == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "settings", "message"),
    [
        ("a.csv", "en,fr\na,b\n", {}, "no columns for en and de; it has en, fr"),
        ("a.csv", "Title\nFrench,Spanish\na,b\n", {}, "line 2: the table has no columns"),
        ("a.csv", "en,de-DE,de-AT\na,b,c\n", {}, "{path: a.csv, columns: [en, de-DE]}"),
        ("a.csv", "en,de,de\na,b,c\n", {"columns": ["en", "de"]}, "repeats a heading"),
        ("a.csv", "en,de\n1,a,b\n2,c,d\n", {}, "2 headings over rows with more cells"),
        ("a.csv", "row,text,translation\n1,A,B\n", {}, "columns: [text, translation]"),
        ("a.csv", "Hi, Tom;Hallo, Tom\n", {}, "{path: a.csv, separator: ;}"),
        ("a.csv", "a,b\n", {"columns": [0, 2]}, "has 2 cells in most of its first rows"),
        ("a.csv", "a,b\n", {"columns": [1, 1]}, "no two columns 1 and 1"),
        ("a.csv", "a,\x1b[2J\n", {"columns": ["x", "y"]}, "no header with x and y"),
        ("a.csv", 'a,b\n"Wait,Warte\nc,d\n', {}, "line 2: a quote opens a cell"),
        ("a.csv", 'a,b\n"Wait,Warte\nc,d\n', {}, "Put the whole cell in quotes"),
        ("a.csv", 'a,b\n"Wait,Warte\nc,d\n"e, f",g\n', {}, "line 2: a quote opens a cell"),
        ("a.csv", 'a,b\n"Wait,Warte\nc,d\ne,f"\n', {}, "line 2: a quote opens a cell"),
        ("a.csv", '"No" he said,Nein\n', {}, "rows that all have a stray quote"),
        ("a.csv", "Title, part 1\n" + "Hi, Tom;Hallo\n" * 4, {}, "separator: ;"),
        ("a.csv", "Key,Alt,Text\napp.a,A,B\n", {}, "it has Key, Alt, Text"),
        ("a.csv", "https://a.org/b,A dog,Ein Hund\n", {}, "columns: [1, 2]"),
        ("a.json", '{"en": {"0": "a", "1": "b"}, "de": {"0": "c", "1": "d"}}', {}, "orient="),
        ("a.txt", "a;b\nc;d\n", {}, "{path: a.txt, separator: ;}"),
        ("a.tsv", "a\tb\rc\td\re\tf\r", {}, "the lines end in CR alone"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_remedy(refusal, name, text, settings, message):
    assert message in refusal(name, text, **settings)


def test_a_named_separator(pairs):
    assert pairs("a.txt", "Hi, Tom;Hallo, Tom\n", separator=";") == [("Hi, Tom", "Hallo, Tom")]


def test_a_stray_quote_on_one_line_costs_that_row_alone(rows):
    found = rows("a.csv", 'en,de\n"a\nb",c\n"No" he said,Nein\nd,e\n')
    assert [(row.line, row.problem) for row in found] == [(2, None), (4, "malformed"), (5, None)]


def test_a_cell_that_looks_like_several_rows_is_pointed_out(rows, caplog):
    assert len(rows("a.csv", 'en,de\n"Dear Tom,\nhello",Hallo\n')) == 1 and not caplog.text
    assert len(rows("a.csv", 'en,de\n"Wait,Warte\nGo,Geh\nnow",jetzt\n')) == 1
    assert "a.csv, line 2: quotes make one row of 3 lines" in caplog.text


def test_a_cell_may_be_as_long_as_a_line(pairs, refusal):
    assert pairs("a.csv", f"en,de\n{'x' * 200_000},b\n") == [("x" * 200_000, "b")]
    assert "line 2: longer than 1,000,000" in refusal("a.csv", f"en,de\n{'x' * 10**6},b\n")


def test_excels_unicode_text_needs_its_encoding(pairs, refusal):
    content = "en\tde\r\nA dog\tEin Hund\r\n".encode("utf-16")
    assert "{path: a.txt, encoding: ITS_ENCODING}" in refusal("a.txt", content)
    assert pairs("a.txt", encoding="utf-16") == CLEAN[:1]


def test_language_names_below_several_pairs_may_be_a_pair(pairs, refusal):
    text = "a\tb\nc\td\ne\tf\nGerman\tEnglisch\ng\th\n"
    assert "line 4: German, Englisch could be a header" in refusal("a.tsv", text)
    assert pairs("a.tsv", columns=[0, 1]) == [tuple(each.split()) for each in text.splitlines()]
    assert pairs("a.tsv", columns=["Englisch", "German"])[-1] == ("h", "g")
