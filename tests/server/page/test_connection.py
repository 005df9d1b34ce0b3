"""Keys, and servers that are slow, frozen, stopped or restarted."""

from tests.server.page.actions import (
    choose_file,
    control,
    expect,
    expect_panes,
    press,
    sees,
    translate,
    wait_for_heartbeat,
)


def test_a_wrong_key_is_refused_at_once(page, site):
    site.restart(key="right")
    page.reload()
    page.fill("#key", "wrong")
    press(page, "Enter")
    sees(page, "does not accept this key")
    page.fill("#input", "six ten.")
    page.fill("#key", "  right ")
    control(page, "Try again").click()
    expect_panes(page, "en", "six ten.", "de", "sechs zehn.")
    expect(page.locator("#input")).to_be_focused()
    assert "right" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_restart_with_a_key_takes_neither_the_focus_nor_the_work(page, site):
    for key in ("first", "second"):
        site.restart(key=key)
        page.fill("#input", "seven ")
        choose_file(page, f"{key}.txt", "six ten.")
        sees(page, "needs an API key")
        sees(page, f"{key}.txt waits for the API key")
        page.keyboard.type("two.")
        expect(page.locator("#input")).to_have_value("seven two.")
        page.fill("#key", key)
        press(page, "Enter")
        expect(page.locator("#output")).to_have_text("sieben zwei.")
        sees(page, f"{key}.txt is translated")


def test_a_restart_with_other_languages(page, site, load):
    translate(page, "six ten.", "sechs zehn.")
    site.restart(directions=load("en", "ar"))
    wait_for_heartbeat(page)
    expect_panes(page, "en", "six ten.", "ar", "ستة عشرة.")
    sees(page, "The server has other languages now.")


def test_files_keep_their_languages_and_true_messages_over_a_restart(page, site, load):
    choose_file(page, "a.txt", "six ten.")
    sees(page, "a.txt is translated into German")
    site.stop()
    choose_file(page, "b.txt", "six ten.")
    expect(page.locator("[name=again]").first).to_be_visible()
    sees(page, "b.txt: The server does not answer")
    site.restart(directions=load("ar", "en"))
    wait_for_heartbeat(page)
    sees(page, "The server gave no answer for b.txt.")
    sees(page, "a.txt is translated into German")
    control(page, "Try again").click()  # its English must not be read as Arabic
    expect(page.locator("#files li").first).to_contain_text("en to de")


def test_a_file_may_come_before_the_languages(page, site):
    page.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")
    site.hold("/languages")
    page.reload()
    choose_file(page, "a.txt", "six ten.")
    site.release()
    sees(page, "a.txt is translated into German")


def test_a_stopped_server_that_comes_back(page, site):
    translate(page, "six ten.")
    site.stop()
    page.fill("#input", "seven")
    message = sees(page, "does not answer")
    page.keyboard.type(" two.")
    assert message.is_visible() and page.locator("#output").is_hidden()
    expect(page.locator("#swap")).to_be_disabled()
    expect(page.locator("#copy")).to_be_disabled()
    site.restart()
    wait_for_heartbeat(page)
    expect_panes(page, "en", "seven two.", "de", "sieben zwei.")
    expect(message).to_be_hidden()


def test_a_frozen_server_that_thaws(page, site):
    site.freeze()
    choose_file(page, "a.txt", "six ten.")
    with page.expect_request("**/translate"):
        page.fill("#input", "seven two.")
    wait_for_heartbeat(page)
    page.clock.fast_forward(5000)
    expect(page.locator("#error")).to_contain_text("does not answer")
    expect(page.locator("#status")).to_be_empty()
    sees(page, "a.txt: The server does not answer")
    site.release()
    expect(page.locator("#output")).to_have_text("sieben zwei.")
    sees(page, "a.txt is translated")


def test_a_slow_translation_is_waited_for(page, site):
    site.hold("/translate")
    with page.expect_request("**/translate"):
        page.fill("#input", "seven two.")
    page.clock.fast_forward(10_000)
    message = sees(page, "The server is slow")
    site.release()
    expect(page.locator("#output")).to_have_text("sieben zwei.")
    expect(message).to_be_hidden()


def test_a_busy_server_is_asked_again(page):
    busy = {"status": 429, "json": {"error": "The server is busy."}}
    page.route("**/translate", lambda route: route.fulfill(**busy))
    page.fill("#input", "seven two.")
    sees(page, "The server is busy.")
    page.unroute_all()
    wait_for_heartbeat(page)
    expect(page.locator("#output")).to_have_text("sieben zwei.")
