"""`mtrain translate` for a whole document, or for a folder of them."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mtrain.cli.streams import write_records
from mtrain.documents.limits import read_whole
from mtrain.documents.review import TextResult, summary_of
from mtrain.engines.loading import ModelSpec
from mtrain.files import CHUNK_BYTES
from mtrain.filesystem import Access
from mtrain.reports.review_page import write_review
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import PipelineOptions
from mtrain.translation.outlook import Outlook
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import FilePlan, FolderPlan
from mtrain.translation.whole_files import DocumentTranslator, write_document


@dataclass(frozen=True)
class DocumentJob:
    spec: ModelSpec
    options: PipelineOptions
    report: Path | None
    as_json: bool  # then standard output gets a line for each text, and no document

    def translate_one(self, source: Path | None, output: Path | None, plan: FilePlan) -> None:
        format = plan.format
        with StageDisplay() as display:
            translator = self._translator(display)
            if source:
                document = translator.translate_file(source, format)
            else:
                chunks = iter(partial(sys.stdin.buffer.read, CHUNK_BYTES), b"")
                name = "Standard input"
                document = translator.translate(read_whole(chunks, name, format), name, format)
        if output:
            write_document(output, document, plan.access, plan.overwrite)
        elif self.as_json:  # no document is written, so its remark would be untrue
            document = document._replace(remark="")
        else:
            sys.stdout.buffer.write(document.content)
        self._sum_up(document.results, plan.access, document.remark)

    def translate_folder(self, plan: FolderPlan, output: Path) -> None:
        with StageDisplay() as display:
            folder = self._translator(display).translate_folder(plan)
        remark = f"Files written to {output}: {len(folder.written):,}"
        self._sum_up(folder.results, plan.access, remark)
        folder.raise_failures()

    def _translator(self, display: StageDisplay) -> DocumentTranslator:
        load = partial(Pipeline.load, self.spec)
        return DocumentTranslator(self.spec, load, self.options, display.show)

    def _sum_up(self, results: list[TextResult], access: Access, remark: str) -> None:
        write_review(self.report, results, self.spec, self.options, access)
        if self.as_json:
            records = [
                {"file": each.file, "line": each.line, "key": each.key or None} | each.as_record()
                for each in results
            ]
            write_records([records], sys.stdout.buffer, None, len(records))
        outlook = Outlook.of(results).sentence(self.spec.card)
        say("\n".join(filter(None, [summary_of(results), remark, outlook])))
