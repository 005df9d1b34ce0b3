"""`mtrain translate` for a whole document, or for a folder of them."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mtrain.cli.streams import write_records
from mtrain.documents.job import Original
from mtrain.documents.limits import read_whole
from mtrain.documents.review import summary_of
from mtrain.engines.loading import ModelSpec
from mtrain.files import CHUNK_BYTES
from mtrain.filesystem import Access
from mtrain.reports.review_page import write_review
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import PipelineOptions
from mtrain.translation.outlook import Outlook
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import FilePlan, FolderPlan
from mtrain.translation.whole_files import DocumentTranslator, Outcome, read_original


@dataclass(frozen=True)
class DocumentJob:
    spec: ModelSpec
    options: PipelineOptions
    report: Path | None
    as_json: bool  # then standard output gets a line for each text, and no document

    def translate_one(self, source: Path | None, output: Path | None, plan: FilePlan) -> None:
        original = read_original(source, plan.format) if source else _standard_input(plan.format)
        with StageDisplay() as display:
            translator = self._translator(display)
            if output:
                done = translator.translate_into(original, output, plan)
            else:
                document = translator.translate(original.content, original.name, plan.format)
                # If no document is written, its remark would be untrue.
                done = Outcome(document.results, remark="" if self.as_json else document.remark)
        if not (output or self.as_json):
            sys.stdout.buffer.write(document.content)
        self._sum_up(done, plan.access)

    def translate_folder(self, plan: FolderPlan) -> None:
        with StageDisplay() as display:
            done = self._translator(display).translate_folder(plan)
        self._sum_up(done, plan.access)
        done.raise_failures()

    def _translator(self, display: StageDisplay) -> DocumentTranslator:
        load = partial(Pipeline.load, self.spec)
        return DocumentTranslator(self.spec, load, self.options, display.show)

    def _sum_up(self, done: Outcome, access: Access) -> None:
        results = done.results
        write_review(done.to_replace(self.report), results, self.spec, self.options, access)
        if self.as_json:
            records = [
                {"file": each.file, "line": each.line, "key": each.key or None} | each.as_record()
                for each in results
            ]
            write_records([records], sys.stdout.buffer, None, len(records))
        outlook = Outlook.of(results).sentence(self.spec.card)
        counts = str(done.summary) if done.finished else ""
        say("\n".join(filter(None, [counts, summary_of(results), done.remark, outlook])))


def _standard_input(format: str) -> Original:
    chunks, name = iter(partial(sys.stdin.buffer.read, CHUNK_BYTES), b""), "Standard input"
    return Original(read_whole(chunks, name, format), name, format)
