"""Plain text as a document, as in a folder. Each line is translated, and keeps its indent."""

from mtrain.documents.job import Job, lines_of


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    job.check_lines(text)
    lines = (job.text(line, number) for number, line in enumerate(lines_of(text), 1))
    return (bom + "".join(lines)).encode()
