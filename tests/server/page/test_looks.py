"""The layout on large and small screens, and accessibility."""

import pytest

from tests.reports.readability import faults_of
from tests.server.page.actions import PHONE, choose_file, expect, press, sees, translate

CONTROLS = ":is(button, select, input:not([type=radio]), #alternatives label):visible"
CUT_OFF = """() => {
    const overflows = (x) => x.scrollWidth > x.clientWidth || x.scrollHeight > x.clientHeight;
    const found = [...document.querySelectorAll("button, .notice")].filter(overflows);
    const pen = document.createElement("canvas").getContext("2d"), arrow = 24;
    for (const menu of document.querySelectorAll("select")) {
        pen.font = getComputedStyle(menu).font;
        const isCut = ({ text }) => pen.measureText(text).width > menu.clientWidth - arrow;
        found.push(...[...menu.options].filter(isCut));
    }
    return found.map((each) => each.textContent);
}"""


@pytest.mark.parametrize("screen", [None, PHONE], ids=["laptop", "phone"])
def test_messages_are_on_the_screen_and_move_nothing(page, site, screen):
    def places():
        return [page.locator(each).bounding_box() for each in ("#input", "#clear", "#copy")]

    page.set_viewport_size(screen or page.viewport_size)
    translate(page, "six ten.\n" * 15)
    before = places()
    site.hold("/translate_file")
    choose_file(page, "a.txt", "six ten.")
    sees(page, "Translating a.txt")
    page.route("**/translate", lambda x: x.fulfill(status=500, json={"error": "It has a bug."}))
    page.evaluate("input.value += ' '; input.dispatchEvent(new InputEvent('input'))")
    sees(page, "It has a bug.")
    assert places() == before


@pytest.mark.parametrize("screen", [None, PHONE], ids=["laptop", "phone"])
def test_files_cover_neither_the_text_nor_copy_and_the_translation_s_start(page, screen):
    page.set_viewport_size(screen or page.viewport_size)
    translate(page, "six ten.\n" * 15)
    for name in "abcde":
        choose_file(page, f"{name}.png", "PNG")
    sees(page, "e.png is not")
    text, copy, translation, files = (
        page.locator(each).bounding_box() for each in ("#writing", "#copy", "#reading", "#files")
    )
    assert all(each["y"] + each["height"] <= files["y"] for each in (text, copy))
    assert files["y"] - translation["y"] >= 44


def test_the_end_of_a_long_text_is_in_view_on_both_sides(page):
    translate(page, "six ten.\n" * 40)
    page.keyboard.type("seven two.")
    expect(page.locator("#output")).to_contain_text("sieben zwei.")
    for view in map(page.locator, ["#writing", "#reading"]):
        assert view.evaluate("x => x.scrollHeight - x.clientHeight - x.scrollTop") < 32
    assert page.evaluate("scrollY") == 0


def test_arabic_runs_from_the_right_even_after_a_latin_word(page):
    page.select_option("#source", "ar")
    translate(page, "PDF ستة عشرة.")
    for layer in ("#input", "#marks"):
        expect(page.locator(layer)).to_have_css("direction", "rtl")
    expect(page.locator("#output")).to_have_css("direction", "ltr")


def test_the_main_states_are_accessible_and_fit_a_phone(page, site):
    def check():
        assert faults_of(page) + page.evaluate(CUT_OFF) == []
        heights = page.locator(CONTROLS).evaluate_all("all => all.map((x) => x.offsetHeight)")
        assert min(heights) >= 44

    choose_file(page, "letter.txt", "six ten.")
    sees(page, "letter.txt is translated")
    choose_file(page, "photo.png", "PNG")
    translate(page, "one two three four nine.")
    check()
    site.restart(key="right")
    page.fill("#input", "six ten.")
    page.fill("#key", "wrong")
    press(page, "Enter")
    expect(page.get_by_text("does not accept")).to_be_visible()
    check()
    page.set_viewport_size(PHONE)
    form, files = (page.locator(each).bounding_box() for each in ("#key-form", "#files"))
    assert form["y"] + form["height"] <= files["y"]
