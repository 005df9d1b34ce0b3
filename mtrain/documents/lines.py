"""Plain text as a document, as in a folder. Each line is translated, and keeps its indent."""

from mtrain.documents.job import Job, lines_of


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    job.check_lines(text)
    parts = [bom]
    for number, line in enumerate(lines_of(text), 1):
        old = line.rstrip("\r\n")
        parts += [job.slot(old, job.text(old, number)), line[len(old) :]]
    return "".join(parts).encode()
