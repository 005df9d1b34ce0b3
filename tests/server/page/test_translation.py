"""What is shown, copied and swapped is the translation of what is in the pane."""

from tests.server.page.actions import expect, expect_clipboard, expect_panes, press, sees, translate


def test_swap_waits_for_the_translation(page, site):
    translate(page, "six ten.")
    site.hold("/translate")
    page.fill("#input", "seven two.")
    page.click("#swap")
    expect(page.locator("#source")).to_have_value("en")
    site.release()
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")


def test_a_double_click_swaps_once(page):
    translate(page, "seven two.")
    page.dblclick("#swap")
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")


def test_typing_on_takes_back_a_swap_that_waits(page, site):
    site.hold("/translate")
    page.fill("#input", "seven")
    page.click("#swap")
    page.fill("#input", "seven two.")
    site.release()
    expect_panes(page, "en", "seven two.", "de", "sieben zwei.")


def test_an_old_reply_never_replaces_a_newer_one(page, site):
    site.hold("/translate")
    with page.expect_request("**/translate"):
        page.fill("#input", "six ten.")
    with page.expect_event("requestfailed"):
        page.fill("#input", "seven two.")
    site.release()
    expect_panes(page, "en", "seven two.", "de", "sieben zwei.")


def test_an_old_translation_never_stands_under_another_language(page, site):
    translate(page, "six ten.", "sechs zehn.")
    site.hold("/translate")
    page.select_option("#target", "ar")
    expect(page.locator("#output")).to_be_empty()
    site.release()
    expect(page.locator("#output")).to_have_text("ستة عشرة.")


def test_copy_keeps_its_place_and_waits_for_the_translation(page, site):
    translate(page, "six ten.", "sechs zehn.")
    old = page.locator("#alternatives :is(label, button)").last.bounding_box()
    site.hold("/translate")
    page.fill("#input", "seven two.")
    page.mouse.click(old["x"] + 20, old["y"] + 20)
    expect(page.locator("#output")).to_have_text("sechs zehn.")
    page.focus("#input")
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator("#copy")).to_be_focused()
    site.release()
    expect_clipboard(page, "sieben zwei.")


def test_copy_needs_no_https_and_keeps_the_origin(page):
    translate(page, "12345")
    expect(page.locator("#status")).to_have_text("Left unchanged")
    translate(page, "The file is saved.")
    page.evaluate("navigator.clipboard.writeText = undefined")
    page.click("#copy")
    expect_clipboard(page, "Die Datei ist gespeichert.")
    expect(page.locator("#status")).to_have_text("From the translation memory")


def test_a_text_in_the_target_language_changes_the_target(page):
    page.select_option("#source", "auto")
    expect(page.locator("#swap")).to_have_attribute("title", "The language is not known yet.")
    page.fill("#input", "sieben zwei fünf zehn.")
    expect_panes(page, "auto", "sieben zwei fünf zehn.", "en", "seven two five ten.")
    expect(page.locator("#source :checked")).to_have_text("German (detected)")
    expect(page.locator("#swap")).to_have_attribute("title", "Swap the languages")
    page.click("#swap")
    expect_panes(page, "en", "seven two five ten.", "de", "sieben zwei fünf zehn.")


def test_so_does_a_text_that_is_served_only_into_another_language(page, site):
    page.select_option("#source", "auto")
    page.fill("#input", arabic := "سبعة اثنان خمسة عشرة.")
    expect_panes(page, "auto", arabic, "en", "seven two five ten.")
    sees(page, "This is Arabic, so the target has changed.")
    fields = {"q": arabic, "source": "auto", "target": "de"}  # other callers get no refusal
    assert page.request.post(site.address + "translate", data=fields).ok


def test_swap_says_why_it_cannot(page, site, load):
    site.restart(directions=load("en", "de"))
    page.reload()
    translate(page, "six ten.")
    page.click("#swap", force=True)
    sees(page, "German to English is not served.")
    expect_panes(page, "en", "six ten.", "de", "sechs zehn.")


def test_the_counter_shows_the_only_limit(page, site, monkeypatch):
    def paste(text):  # the browser itself takes seconds to insert so many lines
        page.evaluate(
            "x => { input.value = x; input.dispatchEvent(new InputEvent('input')) }", text
        )

    paste("\n\n".join(map(str, range(2600))) + "\n\nsix ten.")
    expect(page.locator("#output")).to_contain_text("sechs zehn.")
    assert page.text_content("#output").split("\n\n") == [*map(str, range(2600)), "sechs zehn."]
    monkeypatch.setattr("mtrain.server.fields.MAX_CHARACTERS", 10)
    site.restart()
    paste("𠮷" * 12)
    page.reload()
    sees(page, "2 characters too long")
    expect(page.locator("#count")).to_have_text("12 / 10")


def test_lines_keep_their_indents(page):
    translate(page, "six ten.\n    seven two.\n\n\t12345")
    page.click("#copy")
    expect_clipboard(page, "sechs zehn.\n    sieben zwei.\n\n\t12345")


def test_markup_stays_text(page):
    translate(page, "<script>alert(1)</script> one <img src=x onerror=alert(2)>")
    expect(page.locator("#output")).to_contain_text("<img src=x onerror=alert(2)>")
    assert page.locator("main script, main img").count() == 0
