from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def browser(chromium):
    """Open an HTML file in Chromium: its `page`, and the `requests`, `dialogs` and `errors` seen.

    The page's Content-Security-Policy is ignored unless `policy` is set, so that it can't hide
    text that became markup. Requests for anything but the file are recorded, and never sent.
    """

    def visit(path, policy=False):
        address = path.resolve().as_uri()
        page = chromium.new_page(bypass_csp=not policy, offline=True)
        seen = SimpleNamespace(page=page, requests=[], dialogs=[], errors=[])
        page.on("request", lambda each: each.url == address or seen.requests.append(each.url))
        page.on("dialog", lambda each: (seen.dialogs.append(each.message), each.dismiss()))
        page.on("console", lambda each: seen.errors.append(each.text))
        page.on("pageerror", lambda each: seen.errors.append(each.message))
        page.goto(address)
        return seen

    return visit
