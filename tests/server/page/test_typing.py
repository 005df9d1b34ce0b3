"""What a person has typed is never lost."""

from tests.server.page.actions import (
    choose_file,
    control,
    expect,
    expect_panes,
    press,
    sees,
    translate,
)


def test_a_finished_file_leaves_the_focus_with_the_typist(page, site):
    site.hold("/translate_file")
    choose_file(page, "long.txt", "six ten.\n" * 300)
    page.keyboard.type("seven ")
    site.release()
    sees(page, "long.txt is translated")
    page.keyboard.type("two.\n")
    expect(page.locator("#input")).to_have_value("seven two.\n")


def test_swap_and_clear_are_undone_and_redone(page):
    translate(page, "seven two.", "sieben zwei.")
    press(page, "Shift+Tab", "Shift+Tab", "Enter")
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")
    page.click("#clear")
    expect_panes(page, "de", "", "en", "")
    press(page, "Control+z")
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")
    control(page, "Undo").click()  # for phones
    expect_panes(page, "en", "seven two.", "de", "sieben zwei.")
    press(page, "Control+Shift+z")
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")


def test_typing_is_undone_in_steps_on_any_keyboard(page):
    page.keyboard.insert_text("one two.")
    page.click("#clear")
    page.keyboard.insert_text("six ten.")
    press(page, "Home")
    page.keyboard.insert_text("nine ")
    thai_z = {"key": "ผ", "code": "KeyZ", "ctrlKey": True}
    page.dispatch_event("#input", "keydown", thai_z)
    expect(page.locator("#input")).to_have_value("six ten.")
    assert page.evaluate("input.selectionStart") == 0
    press(page, "Control+z", "Control+z")
    expect(page.locator("#input")).to_have_value("one two.")


def test_a_reload_and_back_keep_the_text_with_its_languages(page, site):
    page.select_option("#source", "de")
    translate(page, "sieben zwei.")
    page.reload()
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")
    page.goto(site.address + "health")
    page.go_back()
    expect_panes(page, "de", "sieben zwei.", "en", "seven two.")


def test_typing_while_the_page_still_loads(page, site):
    translate(page, "six ten.")
    site.hold("/main.js")
    page.reload(wait_until="commit")
    page.fill("#input", "seven two.")
    site.release()
    expect_panes(page, "en", "seven two.", "de", "sieben zwei.")
    press(page, "Control+z")
    expect_panes(page, "en", "six ten.", "de", "sechs zehn.")


def test_an_input_method_is_not_disturbed(page, site):
    devtools = page.context.new_cdp_session(page)

    def compose(text):
        caret = {"selectionStart": len(text), "selectionEnd": len(text)}
        devtools.send("Input.imeSetComposition", {"text": text} | caret)

    site.hold("/translate")
    page.fill("#input", "six ten.\n")
    page.click("#swap")
    page.focus("#input")
    compose("に")
    site.release()
    page.clock.fast_forward(1500)  # some keyboards never finish their last word
    expect(page.locator("#output")).to_contain_text("sechs zehn.")
    compose("にほん")
    page.keyboard.insert_text("日本")
    expect(page.locator("#input")).to_have_value("six ten.\n日本")
    press(page, "Control+z")
    expect_panes(page, "en", "six ten.\n", "de", "sechs zehn.")
