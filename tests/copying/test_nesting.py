import itertools
import random

import pytest
from lxml import etree

from mtrain.checks.problems import find_problems
from mtrain.copying.nesting import changed_placeholders
from mtrain.copying.placeholders import mask
from mtrain.copying.protection import protect


@pytest.mark.parametrize(
    ("ours", "theirs", "may_move"),
    [
        ("<b> </b> <i> </i>", "<i> </i> <b> </b>", True),
        ("<0> </0> {#1} {#2}", "{#2} {#1} <0> </0>", True),
        ("<li> <b> %s </b> <i> </i> </li>", "<li> <i> </i> <b> %s </b> </li>", True),
        ("<b> {name} </b> <img/>", "{name} <img/> <b> </b>", True),
        ("<b> </b> <i> </i>", "<b> <i> </i> </b>", False),
        ("<b> </b>", "</b> <b>", False),
        ("<b> {#1} </b>", "<b> </b> {#1}", False),
        ("<b> %s </b> <i> %s </i>", "<i> %s </i> <b> %s </b>", False),
        ("{} <x1/> {%2}", "{} {%2} <x1/>", False),
        ("<TD> </TD> <th> </th>", "<th> </th> <TD> </TD>", False),
        ("<li> <b> </b> </li> <li> </li>", "<li> </li> <li> <b> </b> </li>", False),
        ("<b> </b> <br> <i> </i>", "<i> </i> <br> <b> </b>", False),
        ("<b> </b> </a>", "</a> <b> </b>", False),
    ],
)
def test_what_may_change_places(ours, theirs, may_move):
    source, translation = (f"a {x.replace(' ', ' 1 ')} 2" for x in (ours, theirs))
    kinds = {each.kind for each in find_problems(source, translation, ("en", "fr"))}
    assert ("placeholder" not in kinds) == may_move
    assert protect(mask(source), None).as_written().is_kept_in(translation) == may_move


def test_an_order_is_allowed_if_an_xml_parser_finds_the_same_parents():
    def parents(tags):
        try:
            root = etree.fromstring(f"<root>{''.join(tags)}</root>")
        except etree.XMLSyntaxError:
            return None
        return {child.tag: parent.tag for parent in root.iter() for child in parent}

    orders = list(itertools.permutations(["<a>", "</a>", "<b>", "</b>", "<i>", "</i>"]))
    for ours in random.Random(0).sample(list(filter(parents, orders)), 8):
        for theirs in orders:
            assert (not changed_placeholders(ours, theirs)) == (parents(ours) == parents(theirs))


@pytest.mark.parametrize(
    ("source", "written", "is_kept"),
    [
        ("a %s b %s", "{1} c {0}", False),
        ("a {#1} b {#2}", "{1} c {0}", True),
        ("<b>{x}</b> a <i>{y}</i>", "{1} c {0}", True),
        ("{x} a <b>b</b> {y}", "{1} c {0}", True),
        ("<li>a {x}</li><li>b {y}</li>", "{1} c {0}", False),
        ("<b>{x} a {y}</b> b {z}", "{0} {2} c {1}", False),
    ],
)
def test_reserved_tokens_move_only_where_the_tags_can_follow(source, written, is_kept):
    protected = protect(mask(source), None).with_slots_for_tags()
    assert protected.is_kept_in(written.format(*protected.tokens)) == is_kept


def test_tags_as_tokens_may_change_places_but_leave_no_pair_empty():
    protected = protect(mask("a <b>b</b> <i>c</i>"), None).with_tokens()
    assert protected.is_kept_in("a {2}c{3} {0}b{1}".format(*protected.tokens))
    assert not protected.is_kept_in("a {}{} b {}c{}".format(*protected.tokens))
