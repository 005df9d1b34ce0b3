"""Matches, alternatives, warnings and quality."""

from tests.server.page.actions import expect, expect_clipboard, press, translate


def answer_with(page, entry):
    page.route("**/translate", lambda x: x.fulfill(json={k: [v] for k, v in entry.items()}))


def test_each_sentence_has_its_own_match(page):
    translate(page, "The file is saved. It can’t be opened.\none two three four nine.")
    matches = page.locator("#matches li")
    expect(matches).to_contain_text(["Die Datei ist", "Sie lässt sich", "Eins bis fünf."])
    expect(matches).to_contain_text(["100% match", "100% match", "% match"])
    expect(page.locator("#matches del")).to_have_text("five")
    expect(page.locator("#matches ins")).to_have_text("nine")


def test_each_alternative_has_its_own_review(page):
    lost = {"warnings": [{"kind": "number", "text": "12"}], "unsureWords": ["Hunde"]}
    first = lost | {"translatedText": "Hunde", "quality": 30, "grade": "poor: seldom right"}
    other = {"warnings": [], "unsureWords": [], "quality": 70, "grade": "good: mostly right"}
    entry = first | {"origin": "model", "matches": [], "alternatives": ["12 Hunde"]}
    entry["alternativeReviews"] = [other | {"origin": "model"}]
    answer_with(page, entry)
    translate(page, "12 dogs", "Hunde")
    expect(page.locator("#marks mark")).to_have_text("12")

    page.locator("#alternatives").get_by_text("12 Hunde").click()
    expect(page.locator("#output")).to_have_text("12 Hunde")
    expect(page.locator("mark, .unsure")).to_have_count(0)
    expect(page.locator("#quality")).to_contain_text("good mostly right (chrF 70)")

    press(page, "ArrowUp")
    expect(page.locator("#output .unsure")).to_have_text("Hunde")
    expect(page.locator("#warnings")).to_contain_text("A number is lost")
    expect(page.locator("#quality")).to_contain_text("poor seldom right")
    expect(page.locator("#result")).to_contain_text("Probably poor with 1 warning")

    press(page, "ArrowDown")
    page.click("#copy")
    expect_clipboard(page, "12 Hunde")


def test_a_model_without_an_estimate_says_so(page):
    entry = {"translatedText": "Hunde", "quality": None, "grade": None, "origin": "model"}
    answer_with(page, entry | {"warnings": [], "unsureWords": [], "matches": []})
    translate(page, "dogs", "Hunde")
    expect(page.locator("#quality")).to_contain_text("There is no estimate")


def test_each_line_has_its_quality_and_its_least_sure_words(page):
    with page.expect_response("**/translate") as answered:
        translate(page, "seven two nine.\n\nThree one. The central bank raised its rates again.")
    reply = answered.value.json()
    good, bad = (each.replace(":", "") for each in reply["grade"])
    assert good.startswith("very good") and good != bad
    expect(page.locator("#quality li")).to_contain_text([f"{bad} (line 3)", f"{good} (line 1)"])
    marked = page.locator("#output .unsure").all_text_contents()
    assert set(marked) == set(reply["unsureWords"][1]) != set()
