from tests.server.page.actions import choose_file, control, download, drop, expect, sees, translate

CATALOGUE = 'msgid "six ten."\nmsgstr ""\n\nmsgid "The central bank raised its rates."\nmsgstr ""\n'


def test_a_file_has_a_good_name_and_a_report(page):
    choose_file(page, "de.po", CATALOGUE)
    name, content = download(page)
    assert name == "de.po" and 'msgstr "sechs zehn."' in content
    sees(page, "de.po is translated into German: 2 texts, 1 with warnings.")
    with page.context.expect_page() as opened:
        control(page, "Report").click()
    expect(opened.value.locator("body")).to_contain_text("The central bank raised its rates.")
    opened.value.close()


def test_unsuitable_files_are_named_and_disturb_no_other(page, site, tmp_path, monkeypatch):
    monkeypatch.setattr("mtrain.server.fields.MAX_FILE_BYTES", 1_000_000)
    site.restart()
    page.reload()
    sees(page, "up to 1 MB")
    choose_file(page, "<i>.md", "# six ten.")
    sees(page, "<i>.md is translated")
    site.hold("/translate_file")
    choose_file(page, "running.txt", "seven two.")

    (tmp_path / "letters").mkdir()
    drop(page, tmp_path / "letters")
    sees(page, "letters is a folder.")
    for name, content, cause in [
        ("empty.txt", "", "is empty."),
        ("empty.docx", "", "is empty."),
        ("photo.png", "PNG", "is not a kind of file that mtrain translates."),
        ("large.txt", "a" * 1_000_001, "is larger than 1 MB"),
    ]:
        (tmp_path / name).write_text(content)
        drop(page, tmp_path / name)
        sees(page, f"{name} {cause}")
    site.release()
    choose_file(page, "broken.json", "{")
    sees(page, "broken.json, line 1")
    expect(control(page, "Download")).to_have_count(2)
    assert download(page) == ("running.de.txt", "sieben zwei.")


def test_a_file_s_error_stays_until_it_is_settled(page):
    choose_file(page, "en.json", "{")
    message = sees(page, "en.json, line 1")
    translate(page, "six ten.")
    assert message.is_visible()
    choose_file(page, "en.json", "{}")
    sees(page, "en.json has nothing to translate.")
    assert message.is_hidden() and not control(page, "Download").count()


def test_a_translation_that_is_gone_is_made_again(page, site):
    choose_file(page, "a.txt", "six ten.")
    sees(page, "a.txt is translated")
    site.stop()
    control(page, "Download").click()
    sees(page, "a.txt: The server does not answer")
    site.restart()
    control(page, "Download").click()
    sees(page, "The translation of a.txt is gone.")
    page.keyboard.press("Enter")  # Translate again
    assert download(page) == ("a.de.txt", "sechs zehn.")
    page.reload()
    assert download(page) == ("a.de.txt", "sechs zehn.")
    site.restart()
    control(page, "Download").click()
    with page.expect_file_chooser():  # the reload has lost the file itself
        control(page, "Choose it again").click()


def test_several_files_take_turns_and_can_be_cancelled(page, site, tmp_path):
    page.route("**/progress/*", lambda route: route.fulfill(json={"done": 1, "total": 4}))
    site.hold("/translate_file")
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text("six ten.")
    drop(page, *sorted(tmp_path.iterdir()))
    sees(page, "c.txt waits for its turn.")
    expect(page.locator("progress").last).to_have_js_property("value", 0.25)
    with page.expect_event("requestfailed", lambda x: x.url.endswith("translate_file")):
        control(page, "Cancel").last.click()
    site.release()
    expect(page.locator("#files li")).to_contain_text(["c.txt is transl", "b.txt is transl"])
    expect(page.locator("#files li")).to_have_count(2)


def test_a_file_in_the_target_language_gets_another_target(page):
    page.select_option("#source", "auto")
    choose_file(page, "a.txt", "sieben zwei fünf zehn.")
    sees(page, "a.txt is translated into English")
    assert download(page) == ("a.en.txt", "seven two five ten.")
