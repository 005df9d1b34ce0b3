"""The elements of HTML that give a page its structure, unlike <b> and <a> inside a sentence."""


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


ENDS_PARAGRAPH = names(
    "address article aside blockquote center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section "
    "summary table ul"
)
BLOCKS = ENDS_PARAGRAPH | names(
    "audio base body br button canvas caption col colgroup datalist desc head html iframe label "
    "legend link meta meter noscript object optgroup option picture progress rp rt script select "
    "source style svg tbody td template text textarea tfoot th thead title tr track video"
)
