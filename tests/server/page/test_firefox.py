"""The main jobs, in a second browser."""

import shutil

import pytest

from tests.server.page.marionette import Firefox
from tests.server.page.waiting import eventually

CONTROL, ENTER, RELEASE = "\ue009", "\ue007", "\ue000"  # WebDriver's keys


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("there is no firefox-esr on PATH")
    (profile := tmp_path / "profile").mkdir()
    preferences = {
        "browser.download.dir": str(tmp_path),
        "browser.download.folderList": 2,  # which means that folder
        "browser.download.alwaysOpenPanel": False,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    with Firefox(program, profile, preferences) as browser:
        yield browser


def test_the_main_jobs(firefox, site, tmp_path):
    def expect_panes(source, text, translation):
        firefox.wait_for(
            f"$('#source').value === '{source}' && $('#input').value === '{text}'"
            f" && $('#output').textContent === '{translation}' && !$('#output.old')"
        )

    site.restart(key="right")
    firefox.call("Navigate", url=site.address)
    firefox.wait_for("!$('#key-form').hidden")
    firefox.type("#key", f"right{ENTER}")
    firefox.type("#input", "six ten.")
    expect_panes("en", "six ten.", "sechs zehn.")

    site.hold("/translate")
    firefox.click("#target [value=ar]")
    firefox.click("#swap")
    site.release()
    expect_panes("ar", "ستة عشرة.", "six ten.")
    firefox.wait_for("$('#input').matches(':dir(rtl)') && $('#input').dir === 'rtl'")
    firefox.type("#input", f"{CONTROL}z")
    expect_panes("en", "six ten.", "ستة عشرة.")

    firefox.click("#copy")
    firefox.click("#clear")
    firefox.click("#source [value=auto]")
    firefox.type("#input", f"{CONTROL}v{RELEASE}")
    expect_panes("auto", "ستة عشرة.", "six ten.")

    (path := tmp_path / "letter.txt").write_text("سبعة اثنان.", "utf-8")
    firefox.type("#file", str(path))
    firefox.wait_for("$('[name=download]:not([hidden])')")
    firefox.click("[name=download]")
    saved = tmp_path / "letter.en.txt"
    assert eventually(lambda: saved.exists() and saved.read_text()) == "seven two."

    site.restart()
    firefox.call("Refresh")
    expect_panes("auto", "ستة عشرة.", "six ten.")
