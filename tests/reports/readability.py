"""Whether a page can be read on a small phone, as axe-core and the browser's own layout see it."""

import pytest

# A wide table or a block of code may scroll by itself. Only a word of over 20 letters may break.
LAYOUT_FAULTS = r"""() => {
  const faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  while (texts.nextNode()) {
    const node = texts.currentNode, parent = node.parentElement;
    for (const word of node.data.matchAll(/(?<!\S)[\w.,]{1,20}(?!\S)/g)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const [box, ...more] = range.getClientRects();
      if (!box) continue;
      const frame = parent.closest("svg, td, th, body").getBoundingClientRect();
      if (more.some((each) => each.top >= box.bottom - 1)) faults.push(`broken: ${word}`);
      if (box.left < frame.left - 1 || box.right > frame.right + 1) {
        if (!parent.closest("pre")) faults.push(`cut off: ${word}`);
      }
      if (box.height < 10) faults.push(`tiny: ${word}`);
    }
  }
  return faults;
}"""
# axe-core leaves out a chart's text and lines, so each of their colours is shown to it as a text.
SHOW_COLOURS = """() => {
  document.querySelectorAll("output").forEach((each) => each.remove());
  const drawn = document.querySelectorAll("svg text, svg circle");
  for (const colour of new Set([...drawn].map((each) => getComputedStyle(each).fill))) {
    const sample = document.body.appendChild(document.createElement("output"));
    [sample.textContent, sample.style.color] = ["sample ", colour];
  }
}"""
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


def faults_of(page):
    """At a width of 320 pixels, in light and in dark colours."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page.set_viewport_size({"width": 320, "height": 640})
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    faults = page.evaluate(LAYOUT_FAULTS)
    for scheme, options in [("light", WCAG), ("dark", WCAG | {"runOnly": ["color-contrast"]})]:
        page.emulate_media(color_scheme=scheme)
        page.evaluate(SHOW_COLOURS)
        for rule in axe.run(page, options=options).response["violations"]:
            faults += [f"{scheme}, {rule['id']}: {each['html']}" for each in rule["nodes"]]
    return sorted(set(faults))
