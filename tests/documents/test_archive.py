"""What holds for all formats that are ZIP archives."""

import pytest

from mtrain import InputError
from tests.archives import ARCHIVES, packed, unpacked, with_paragraphs

pytestmark = pytest.mark.parametrize("format", ARCHIVES)


@pytest.mark.parametrize(
    ("limit", "what"),
    [
        ("MAX_XML_BYTES", "bytes of XML"),
        ("MAX_UNPACKED_BYTES", "bytes when"),
        ("MAX_PARTS", "parts"),
    ],
)
def test_too_much_is_refused_before_it_is_unpacked(rewrite, monkeypatch, format, limit, what):
    size = 5 if what == "parts" else 5000
    monkeypatch.setattr(f"mtrain.documents.archive.{limit}", size)
    assert rewrite(format, with_paragraphs(format, ["a"])) and rewrite.seen == ["a"]
    parts = unpacked(with_paragraphs(format, ["<" * 5000])) | dict.fromkeys("abcde", "")
    with pytest.raises(InputError, match=f"{what}.*; the limit is {size:,}"):
        rewrite(format, packed(parts))


def test_another_file_is_refused(rewrite, format):
    for content in (with_paragraphs(format, ["a"])[:-30], b"", packed({"a.txt": "a"})):
        with pytest.raises(InputError, match=rf"that can be read .* Save it as \.{format}"):
            rewrite(format, content)


def test_the_same_input_gives_the_same_bytes(rewrite, monkeypatch, format):
    content = with_paragraphs(format, ["a"])
    first = rewrite(format, content)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert rewrite(format, content) == first
