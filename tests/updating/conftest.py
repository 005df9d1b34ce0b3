import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from mtrain.languages import LanguagePair
from mtrain.translation.options import PipelineOptions
from mtrain.translation.plan import Planner
from mtrain.translation.translations import Alternative, Translation
from mtrain.translation.whole_files import DocumentTranslator, read_original


@pytest.fixture
def update(tmp_path, monkeypatch):
    """Translate a file or a folder into capitals, and return the counts that are not 0.

    `update.seen` lists what the model was given, and is None if it was not loaded.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)

    def run(source, output, format=None, overwrite=False, target="de", weak="", **options):
        def answer(unit):
            parts = re.split(f"({unit.markup.pattern})", unit.text)
            parts[::2] = map(str.upper, parts[::2])
            is_weak = bool(weak) and weak in unit.text
            return Translation([Alternative("".join(parts), -1.0)], [], False, is_held_back=is_weak)

        def translate(units, *_):
            run.seen += [unit.text for unit in units]
            return list(map(answer, units))

        def load():
            run.seen = []
            return SimpleNamespace(translate_with_progress=translate)

        run.seen, source, output = None, Path(source), Path(output)
        spec = SimpleNamespace(card=SimpleNamespace(languages=LanguagePair("en", target)), files=[])
        checked = PipelineOptions(**options)
        planner = Planner(spec, checked, format, None, overwrite)
        translator = DocumentTranslator(spec, load, checked)
        if source.is_dir():
            done = translator.translate_folder(planner.folder(source, output))
        else:
            plan = planner.file(source, output)
            done = translator.translate_into(read_original(source, plan.format), output, plan)
        done.raise_failures()
        run.results = done.results
        return {name: count for name, count in done.summary.counts.items() if count}

    return run
