"""The page, in a real browser."""

from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(chromium):
    """The policy is ignored, so that it can't hide text that became markup."""
    context, faults = chromium.new_context(bypass_csp=True), []

    def open_page(server):
        page = context.new_page()
        page.on("request", lambda x: x.url.startswith(server.address) or faults.append(x.url))
        page.on("dialog", lambda each: (faults.append(each.message), each.dismiss()))
        page.on("pageerror", lambda each: faults.append(each.message))
        page.goto(server.address)
        expect(page.locator("#target")).to_have_value("de")
        return page

    yield open_page
    context.close()
    assert not faults


def test_typing_and_swapping_by_keyboard(chromium, server):
    page, complaints = chromium.new_page(), []  # with the policy
    page.on("console", lambda each: complaints.append(each.text))
    page.goto(server.address)
    expect(page.locator("#input")).to_be_focused()
    page.keyboard.type("seven two.")
    expect(page.locator("#output")).to_have_text("sieben zwei.")
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#input")).to_have_value("sieben zwei.")
    expect(page.locator("#target")).to_have_value("en")
    back = server.translate("sieben zwei.", source="de", target="en", alternatives=3)
    expect(page.locator("#output")).to_have_text(back.body["translatedText"])
    page.click("#clear")
    expect(page.locator("#output")).to_be_empty()
    assert not complaints


def test_an_old_reply_never_replaces_a_newer_one(visit, server):
    page, held = visit(server), []
    page.route("**/translate", lambda route: held.append(route), times=1)
    with page.expect_request("**/translate"):
        page.fill("#input", "six ten.")
    expect(page.locator("#status")).to_have_text("Translating…")
    with page.expect_event("requestfailed"):
        page.fill("#input", "seven two.")
    expect(page.locator("#output")).to_have_text("sieben zwei.")
    held[0].fulfill(json=server.translate(["six ten."]).body)
    page.wait_for_timeout(100)
    assert page.text_content("#output") == "sieben zwei."


def test_alternatives_matches_and_warnings(visit, server):
    page = visit(server)
    page.fill("#input", "one two three four nine.")
    expect(page.locator("#matches del")).to_have_text("five")
    expect(page.locator("#matches ins")).to_have_text("nine")
    other = page.locator("#alternatives button").first
    text = other.text_content()
    other.click()
    expect(page.locator("#output")).to_have_text(text)
    reply = {"translatedText": ["", "sechs"], "origin": ["copy", "model"]}
    reply["warnings"] = [[], [{"kind": "number", "text": "12"}]]
    page.route("**/translate", lambda route: route.fulfill(json=reply))
    page.fill("#input", "\nsix 12")
    expect(page.locator("#marks mark")).to_have_text("12")
    expect(page.locator("#warnings")).to_contain_text("A number is lost")


def test_markup_stays_text(visit, server):
    page = visit(server)
    page.fill("#input", "<script>alert(1)</script> one <img src=x onerror=alert(2)>")
    expect(page.locator("#output")).to_contain_text("<img src=x onerror=alert(2)>")
    assert page.locator("main script, main img").count() == 0


def test_a_file(visit, server):
    page = visit(server)
    dropped = page.evaluate_handle(
        """() => {
            const dropped = new DataTransfer();
            dropped.items.add(new File(["# six ten."], "<i>.md"));
            return dropped;
        }"""
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator("#job-status")).to_contain_text("<i>.md is translated")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text() == "# sechs zehn."
    page.set_input_files("#file", {"name": "a.json", "mimeType": "text/plain", "buffer": b"{"})
    expect(page.locator("#error")).to_contain_text("a.json, line 1")


def test_right_to_left_text_on_a_phone(visit, server):
    page = visit(server)
    page.set_viewport_size({"width": 320, "height": 600})
    page.fill("#input", "שלום" * 50)
    expect(page.locator("#copy")).to_be_enabled()
    expect(page.locator("#input")).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_wrong_key_and_a_stopped_server(visit, serve, exported):
    page = visit(server := serve("--ckpt", exported, MTRAIN_API_KEY="right"))
    page.fill("#key", "wrong")
    page.keyboard.press("Enter")
    page.fill("#input", "six ten.")
    expect(page.locator("#error")).to_have_text("Invalid API key")
    page.fill("#key", "right")
    page.keyboard.press("Enter")
    expect(page.locator("#copy")).to_be_enabled()
    expect(page.locator("#error")).to_be_hidden()
    server.stop()
    page.fill("#input", "seven two.")
    expect(page.locator("#error")).to_contain_text("does not answer")
    expect(page.locator("#output")).to_be_empty()


def test_the_quality_and_the_least_sure_words(visit, serve):
    server = serve("--ckpt", Path(__file__).parents[1] / "storage/current-estimate")
    page, line = visit(server), "Three one. The central bank raised its rates again."
    page.fill("#input", "seven two nine.")
    expect(page.locator("#quality")).to_contain_text("It is probably very good")
    assert not page.locator("#output .unsure").count()
    page.fill("#input", f"seven two nine.\n{line}")
    expect(page.locator("#quality.low")).to_contain_text("The weakest line is probably")
    reply = server.translate(line, review=True).body
    assert page.locator("#output .unsure").all_text_contents() == reply["unsureWords"] != []
    assert page.text_content("#output") == f"sieben zwei neun.\n{reply['translatedText']}"
    assert "unsureWords" not in server.translate(line).body
