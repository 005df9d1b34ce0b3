"""What a person does on the page, and sees there."""

import pytest

from tests.server.page.waiting import eventually

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"width": 320, "height": 568}


def translate(page, text, translation=None):
    page.fill("#input", text)
    expect(page.locator("#copy")).to_be_enabled()
    expect(page.locator("#status")).not_to_contain_text("Translating")
    if translation:
        expect(page.locator("#output")).to_have_text(translation)


def expect_panes(page, source, text, target, translation):
    expect(page.locator("#input")).to_have_value(text)
    expect(page.locator("#output")).to_have_text(translation)
    expect(page.locator("#source")).to_have_value(source)
    expect(page.locator("#target")).to_have_value(target)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose_file(page, name, text):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def drop(page, *paths):
    """As from a file manager."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 20, "data": data})


def control(page, name):
    return page.get_by_text(name, exact=True).locator("visible=true")


def download(page):
    """The name and the text of the newest file."""
    with page.expect_download() as started:
        control(page, "Download").first.click()
    return started.value.suggested_filename, started.value.path().read_text("utf-8")


def sees(page, words):
    """Wait until a message is on the screen, all of it."""
    message = page.get_by_text(words).locator("visible=true").first
    expect(message).to_be_in_viewport(ratio=0.99)
    return message


def expect_clipboard(page, text):
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == text)


def wait_for_heartbeat(page):
    """Skip to the page's next question to the server."""
    with page.expect_request("**/languages"):
        page.clock.fast_forward(5000)
