""".NET's .resx and .resw files. They also hold pictures, sizes and a form designer's notes."""

import re

from mtrain.copying.placeholders import IN_PROSE
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.xml import Element
from mtrain.documents.xml_file import XmlFile

# With the patterns of a file dialog's filter: Pictures|*.png;*.jpg|All files|*.*
IN_RESX = re.compile(rf";?\*\.[\w*]+|{IN_PROSE.pattern}")

# The designer's notes, and properties of controls whose strings are no text
_SETTING = re.compile(
    r"^>>|\.(?:\w*ImageKey|Mask|DefaultExt|AccessKey|FlowDirection|Font(?:Family|Style|Weight)"
    r"|(?:Horizontal|Vertical|Text)Alignment|NavigateUri|Glyph)$"
)


def rewrite(content: bytes, job: Job) -> bytes:
    file = XmlFile(content, job)
    job.accelerators = Accelerators.of(content)
    for element in file.edit(["data"]):
        if not file.ancestors and element.tag != "root":
            raise job.malformed(element.line, f"not RESX, as it starts with <{element.name}>")
        if len(file.ancestors) == 1 and (value := element.first("value")):
            name, text = element.get("name"), value.text
            if _is_text(element):
                text = translate_message(text, element.line, job, IN_RESX, name)
            new = value.content if text == value.text else file.escape(text)
            # A size has a slot too, since a translator may change it.
            if (new := job.slot(value.content, new, key=name)) != value.content:
                value.fill(new)
    return file.content()


def _is_text(data: Element) -> bool:
    """The comment {Locked} forbids translating it."""
    is_string = data.get("type").partition(",")[0] in ("", "System.String")
    is_locked = any("{Locked}" in each.text for each in data.elements("comment"))
    return is_string and not (
        data.get("mimetype") or is_locked or _SETTING.search(data.get("name"))
    )
