import re
from types import SimpleNamespace

import pytest

from mtrain.languages import LanguagePair
from mtrain.translation.options import PipelineOptions
from mtrain.translation.translations import Alternative, Translation
from mtrain.translation.whole_files import DocumentTranslator


def outside_placeholders(change, unit):
    parts = re.split(f"({unit.markup.pattern})", unit.text)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


@pytest.fixture
def rewrite():
    """Translate a document with a function in place of a model. By default it writes capitals.

    `rewrite.seen` lists what the function was given.
    """

    def translate(format, content, change=str.upper, target="de", whole=None, source="en"):
        def answer(units, *_):
            translate.seen += [unit.text for unit in units]
            texts = (whole(x.text) if whole else outside_placeholders(change, x) for x in units)
            return [Translation([Alternative(text, -1.0)], [], False) for text in texts]

        translate.seen = []
        spec = SimpleNamespace(
            card=SimpleNamespace(languages=LanguagePair(source, target)), files=[]
        )
        pipeline = SimpleNamespace(translate_with_progress=answer)
        translator = DocumentTranslator(spec, lambda: pipeline, PipelineOptions())
        is_text = isinstance(content, str)
        found = translator.translate(content.encode() if is_text else content, "in", format).content
        return found.decode() if is_text else found

    return translate


@pytest.fixture
def hostile():
    """A translator that turns each x into signs that are markup in some format."""
    return lambda text: text.replace("x", """x<y>&amp;"'*q*_[z](w)`\\n]]>|#ü""")


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")

    return write


@pytest.fixture
def translate(cli, numbers_model):
    return lambda *arguments: cli("translate", "--ckpt", numbers_model, *arguments)
