"""How much a document may hold. With these limits, any file fits into 2 GB of memory.

A file's size says little about that, because a tag of four bytes or a line of one can need
hundreds of bytes when it is parsed.
"""

from collections.abc import Iterable

from mtrain.errors import InputError
from mtrain.files import read_at_most
from mtrain.formats.registry import BY_OPTION

MAX_DEPTH = 256  # of elements, brackets or lists inside each other

# In one file
MAX_BYTES = 200_000_000  # of a binary file, such as Word's, which may hold pictures
MAX_TEXT_BYTES = 50_000_000  # of any other
MAX_TEXTS = 150_000  # paragraphs, messages and other texts to translate
MAX_CHARACTERS = 10_000_000  # of these texts; "War and Peace" has 3 million
MAX_LINES = 500_000  # in a format that is read by lines
MAX_ITEMS = 500_000  # strings, lists and objects of JSON, or the tokens of Markdown's blocks

# In one ZIP archive, such as a Word file or a book
MAX_PARTS = 10_000
MAX_XML_BYTES = 64_000_000  # of the parts with text, unpacked
MAX_UNPACKED_BYTES = 500_000_000  # of all parts, with pictures

# In one paragraph, message or unit
MAX_TEXT_CHARACTERS = 1_000_000
MAX_UNIT_TAGS = 100_000
MAX_UNIT_BYTES = 10_000_000  # as XML


def read_whole(chunks: Iterable[bytes], name: str, format: str) -> bytes:
    limit = MAX_BYTES if BY_OPTION[format].is_binary else MAX_TEXT_BYTES
    problem = f"{name} has more than {limit:,} bytes, which is the limit."
    return read_at_most(chunks, limit, InputError(problem, "Split it."))
