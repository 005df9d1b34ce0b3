from pathlib import Path

import pytest

from mtrain.engines.loading import find_models
from mtrain.server.offers import choose_directions, load_directions
from mtrain.server.worker import Worker
from tests.conftest import run_chromium
from tests.server.page.site import Site

# It translates the words for one to ten between English and German, and English and Arabic.
MODEL = Path(__file__).parent / "model"
MEMORY = """one two three four five.\tEins bis fünf.
The file is saved.\tDie Datei ist gespeichert.
It can't be opened.\tSie lässt sich nicht öffnen.
"""

chromium = pytest.fixture(run_chromium, scope="package", name="chromium")


@pytest.fixture(scope="package")
def load(tmp_path_factory):
    """The model's directions that fit the languages."""
    memory = tmp_path_factory.mktemp("memory") / "memory.tsv"
    memory.write_text(MEMORY, "utf-8")

    def directions(source=None, target=None):
        specs = choose_directions([find_models([MODEL])], source, target)
        return load_directions(specs, {"glossary": None, "memory": [memory]})

    return directions


@pytest.fixture(scope="package")
def shared_site(load, tmp_path_factory):
    with Worker() as worker:
        yield (site := Site(load(), worker, tmp_path_factory.mktemp("downloads")))
        site.stop()


@pytest.fixture
def site(shared_site, monkeypatch):
    monkeypatch.setattr("mtrain.server.app.TYPING_MILLISECONDS", 0)
    shared_site.restart()
    return shared_site


@pytest.fixture(scope="package")
def tab(chromium):
    """One for all tests, since opening it takes longer than most of them."""
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=30_000)
    context = chromium.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.clock.install()  # it runs as usual, but a test can skip time
    return context.new_page()


@pytest.fixture
def page(tab, site):
    """The page, as on a first visit. Its scripts must not fail, or break its security policy."""
    faults = []
    tab.on("pageerror", fail := lambda x: faults.append(x.message))
    tab.on("console", warn := lambda x: "Security Policy" in x.text and faults.append(x.text))
    tab.set_viewport_size({"width": 1000, "height": 640})
    tab.goto(site.address)
    tab.wait_for_selector("#target option", state="attached")
    yield tab
    tab.remove_listener("pageerror", fail)
    tab.remove_listener("console", warn)
    tab.unroute_all()
    tab.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")
    assert not faults
