"""The programs that read a project's strings accept them after translating, if they are installed.

On Debian they are in aapt, gettext, qt6-l10n-tools, ruby-i18n, gnustep-base-runtime and mono-devel.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import etree

from tests.documents.conftest import hostile, rewrite, write  # noqa: F401 (fixtures)

# ruff: noqa: F811

pytestmark = pytest.mark.slow

QT_FOLDERS = ["/usr/lib/qt6/bin", "/usr/lib/qt5/bin"]


def run(program, *arguments):
    path = shutil.which(program, path=os.pathsep.join([*QT_FOLDERS, os.environ["PATH"]]))
    if not path:
        pytest.skip(f"{program} is not installed")
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run([path, *arguments], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


ANDROID = r"""<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <string name="id" translatable="false">sketchpad</string>
  <string name="a">"Eat x at <xliff:g id="place">Joe's</xliff:g> today."</string>
  <string name="b">Play x since %1$tH:%1$tM.</string>
  <string name="c">Color %1$x of %2$c</string>
  <item type="string" name="d">A dog runs.</item>
  <string name="e"><![CDATA[A <a href=\"https://example.org\">dog</a> runs x.]]></string>
  <string name="f">A dog\u00A0runs &#160;now &amp; <a href="y">x</a>.</string>
  <plurals name="g"><item quantity="one">a x</item><item quantity="other">%d x</item></plurals>
</resources>"""


def test_aapt2(rewrite, hostile, write):
    found = rewrite("android", ANDROID, lambda text: hostile(text).upper(), target="pl")
    write({"res/values-pl/strings.xml": found})
    assert not run("aapt2", "compile", "res/values-pl/strings.xml", "-o", ".")
    compiled = Path("values-pl_strings.arsc.flat").read_bytes()
    for text in [f"EAT {hostile('x').upper()} AT Joe's TODAY.", "A DOG RUNS.", "SINCE %1$tH:%1$tM"]:
        assert text.encode() in compiled
    assert b"sketchpad" not in compiled


def qt_template(source):
    return f"""<!DOCTYPE TS><TS version="2.1"><context><name>A</name>
    <message><source>{source}</source><translation type="unfinished"/></message>
    <message numerus="yes"><source>%n file(s)</source>
      <translation type="unfinished"><numerusform/></translation></message>
    </context></TS>"""


@pytest.mark.parametrize("language", ["de", "ja", "tr", "he", "ru", "ga", "sl", "cy", "ar"])
def test_lrelease(rewrite, hostile, write, language):
    write({"a.ts": rewrite("qt", qt_template("x %1"), hostile, target=language)})
    output = run("lrelease", "a.ts", "-qm", "a.qm")
    assert "Generated 2 translation" in output and "Removed plural forms" not in output
    run("lconvert", "a.qm", "-o", "back.ts")
    root = etree.parse("back.ts")
    assert hostile("x %1") in [each.text for each in root.iter("translation")]
    assert {each.text for each in root.iter("numerusform")} == {"%n file(s)"}


def test_msgfmt(rewrite, hostile, write):
    """Through Qt's own converter, which writes the number of plural forms that Qt expects."""
    write({"a.ts": rewrite("qt", qt_template("x %1"), hostile, target="pl")})
    run("lconvert", "a.ts", "-o", "a.po")
    assert "2 fuzzy" in run("msgfmt", "--check-format", "--use-fuzzy", "--statistics", "a.po")


RAILS = """en:
  agree: agree
  order:
  - :year
  shared: &shared
    files:
      one: a file
      other: "%{count} files"
  again: *shared
  help: >-
    x
    and x
"""
RUBY = """I18n.load_path << "pl.yml"; I18n.locale = :pl
puts JSON.generate([:agree, :order, :help].map { |key| I18n.t(key) } +
  [1, 5].map { |n| I18n.t("again.files", count: n) })"""


def test_rubys_i18n(rewrite, hostile, write):
    if "i18n" not in run("ruby", "-e", "puts Gem.find_files('i18n.rb')"):
        pytest.skip("Ruby's i18n is not installed")
    found = rewrite("yaml", RAILS, lambda text: hostile(text).replace("agree", "No"), target="pl")
    write({"pl.yml": found})
    shown = json.loads(run("ruby", "-ri18n", "-rjson", "-e", RUBY))
    assert shown == ["No", ["year"], hostile("x and x"), "a file", "5 files"]


def test_gnusteps_parser_of_strings(rewrite, hostile, write):
    source = '\ufeff/* a */\n"a" = "x %@\\n";\nb = x;\n'.encode("UTF-16LE")
    Path("a.strings").write_bytes(rewrite("strings", source, hostile))
    assert "seems ok (2 entries)" in run("sfparse", "a.strings")


def test_resgen(rewrite, hostile, write):
    headers = {"resmimetype": "text/microsoft-resx", "version": "2.0"}
    headers |= {x: f"System.Resources.ResXResource{x.title()}" for x in ("reader", "writer")}
    start = "".join(
        f'<resheader name="{x}"><value>{y}</value></resheader>' for x, y in headers.items()
    )
    source = f'<root>{start}<data name="a"><value>x {{0}}</value></data></root>'
    write({"a.resx": rewrite("resx", source, hostile)})
    assert re.search(r"Read in 1 resources", run("resgen", "a.resx", "a.resources"))
    assert hostile("x {0}").encode() in Path("a.resources").read_bytes()
