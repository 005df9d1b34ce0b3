"""Stopping, and the limits of nesting and size."""

import zipfile
from io import BytesIO

import pytest

from mtrain.documents.formats import FORMATS
from mtrain.documents.job import Job
from mtrain.documents.translating import rewrite as rewrite_once
from mtrain.languages import LanguagePair


def word_file(body):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        start = (
            '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        )
        archive.writestr("word/document.xml", f"{start}<w:body>{body}</w:body></w:document>")
    return packed.getvalue()


def run_once(format, content, **fields):
    job = Job("in", LanguagePair("en", "de"), (), {}, **fields)
    return rewrite_once(content.encode() if isinstance(content, str) else content, format, job)


WITHOUT_TEXT = {
    "lines": "1\n" * 200,
    "po": "".join(f'msgid "{n}"\nmsgstr "1"\n\n' for n in range(200)),
    "xliff": f"<xliff><file>{'<group/>' * 200}</file></xliff>",
    "html": "<br>" * 200,
    "markdown": "# 1\n" * 200,
    "docx": word_file("<w:p/>" * 200),
    "json": f"[{'[],' * 200}[]]",
    "android": f"<resources>{'<bool/>' * 200}</resources>",
    "properties": "# a\n" * 200,
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n\n" * 200,
    "vtt": "WEBVTT\n\n" + "NOTE a\n\n" * 200,
}


@pytest.mark.parametrize("failure", [ValueError, RuntimeError, AssertionError])
@pytest.mark.parametrize(
    ("format", "content"), [*((x, WITHOUT_TEXT[x]) for x in FORMATS)], ids=FORMATS
)
def test_a_checkpoint_can_stop_a_file_that_has_no_text(format, content, failure):
    calls = []
    run_once(format, content, checkpoint=lambda: calls.append(1))
    assert len(calls) >= 200
    for number in (1, len(calls) // 2, len(calls)):
        left = iter(range(number - 1, -1, -1))

        def checkpoint(left=left):
            if not next(left):
                raise failure("gone")

        with pytest.raises(failure, match=r"^gone$"):
            run_once(format, content, checkpoint=checkpoint)
