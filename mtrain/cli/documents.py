"""`mtrain translate` for a whole document, or for a folder of them."""

import sys
from functools import partial
from pathlib import Path

from mtrain.documents.limits import read_whole
from mtrain.documents.review import summary_of
from mtrain.engines.loading import ModelSpec
from mtrain.files import CHUNK_BYTES
from mtrain.reports.review_page import write_review
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import FilePlan, FolderPlan
from mtrain.translation.whole_files import DocumentTranslator, write_document


def translate_one(
    source: Path | None,
    output: Path | None,
    plan: FilePlan,
    report: Path | None,
    spec: ModelSpec,
    options: PipelineOptions,
) -> None:
    format = plan.format
    with StageDisplay() as display:
        translator = DocumentTranslator(spec, partial(Pipeline.load, spec), options, display.show)
        if source:
            document = translator.translate_file(source, format)
        else:
            chunks, name = iter(partial(sys.stdin.buffer.read, CHUNK_BYTES), b""), "Standard input"
            document = translator.translate(read_whole(chunks, name, format), name, format)
    if output:
        write_document(output, document, plan.access, plan.overwrite)
    else:
        sys.stdout.buffer.write(document.content)
    write_review(report, document.results, spec.card.languages, plan.access)
    say("\n".join(filter(None, [summary_of(document.results), document.remark])))


def translate_folder(
    plan: FolderPlan, output: Path, report: Path | None, spec: ModelSpec, options: PipelineOptions
) -> None:
    with StageDisplay() as display:
        translator = DocumentTranslator(spec, partial(Pipeline.load, spec), options, display.show)
        folder = translator.translate_folder(plan)
    write_review(report, folder.results, spec.card.languages, plan.access)
    say(f"{summary_of(folder.results)}\nFiles written to {output}: {len(folder.written):,}")
    folder.raise_failures()
