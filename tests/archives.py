"""Small files of the formats that are ZIP archives."""

import zipfile
from io import BytesIO

ARCHIVES = ["docx", "pptx", "odt", "epub"]
ODF = {
    "office": "urn:oasis:names:tc:opendocument:xmlns:office:1.0",
    "text": "urn:oasis:names:tc:opendocument:xmlns:text:1.0",
    "table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
    "draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "style": "urn:oasis:names:tc:opendocument:xmlns:style:1.0",
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "svg": "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0",
    "xlink": "http://www.w3.org/1999/xlink",
    "officeooo": "http://openoffice.org/2009/office",
}
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def packed(parts):
    with zipfile.ZipFile(stream := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def unpacked(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    """Of python-docx or python-pptx."""
    document.save(stream := BytesIO())
    return stream.getvalue()


def word_file(body):
    start = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    return packed({"word/document.xml": f"{start}<w:body>{body}</w:body></w:document>"})


def pptx_file(body):
    """Only what mtrain needs of it."""
    link = f'<Relationship Id="a" Type="{LINKS}/slide" Target="slides/a.xml"/>'
    return packed(
        {
            "ppt/presentation.xml": '<p:presentation><p:sldId id="1" r:id="a"/></p:presentation>',
            "ppt/_rels/presentation.xml.rels": f"<Relationships>{link}</Relationships>",
            "ppt/slides/a.xml": f"<p:sld>{body}</p:sld>",
        }
    )


def odt_file(body, automatic_styles="", styles="<office:styles/>"):
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in ODF.items())
    kind = "application/vnd.oasis.opendocument.text"
    entry = '<m:file-entry m:full-path="{}" m:media-type="{}"/>'
    entries = [("/", kind), ("content.xml", "text/xml"), ("styles.xml", "text/xml")]
    return packed(
        {
            "mimetype": kind,
            "META-INF/manifest.xml": (
                '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
                f"{''.join(entry.format(*each) for each in entries)}</m:manifest>"
            ),
            "styles.xml": f"<office:document-styles {names}>{styles}</office:document-styles>",
            "content.xml": (
                f"<office:document-content {names}>"
                f"<office:automatic-styles>{automatic_styles}</office:automatic-styles>"
                f"<office:body><office:text>{body}</office:text></office:body>"
                "</office:document-content>"
            ),
        }
    )


def epub_parts(*bodies, title="1", language="en", version="3.0"):
    """The pages' names, and their places in the manifest, are in the reverse order of reading."""
    pages = {f"page{len(bodies) - n}": body for n, body in enumerate(bodies)}
    item = '<item id="{0}" href="text/{0}%20é.xhtml" media-type="application/xhtml+xml"/>'
    page = (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="{language}">'
        "<head><title>1</title></head><body>{}</body></html>"
    )
    return {
        "META-INF/container.xml": (
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0">'
            '<rootfiles><rootfile full-path="book/a.opf" '
            'media-type="application/oebps-package+xml"/></rootfiles></container>'
        ),
        "mimetype": "application/epub+zip",
        "book/a.opf": (
            f'<package xmlns="http://www.idpf.org/2007/opf" version="{version}" '
            'unique-identifier="id">'
            '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
            '<dc:identifier id="id">1</dc:identifier>'
            f"<dc:title>{title}</dc:title><dc:creator>a writer</dc:creator>"
            f"<dc:language>{language}</dc:language></metadata>"
            f"<manifest>{''.join(map(item.format, reversed(pages)))}"
            '<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
            '<item id="css" href="../a.css" media-type="text/css"/></manifest><spine toc="ncx">'
            + "".join(f'<itemref idref="{name}"/>' for name in pages)
            + "</spine></package>"
        ),
        **{f"book/text/{name} é.xhtml": page.format(body) for name, body in pages.items()},
    }


def epub_file(*bodies, **more):
    return packed(epub_parts(*bodies, **more))


def with_paragraphs(format, texts):
    make, paragraph = {
        "docx": (word_file, "<w:p><w:r><w:t>{}</w:t></w:r></w:p>"),
        "pptx": (pptx_file, "<a:p><a:r><a:t>{}</a:t></a:r></a:p>"),
        "odt": (odt_file, "<text:p>{}</text:p>"),
        "epub": (epub_file, "<p>{}</p>"),
    }[format]
    return make("".join(map(paragraph.format, texts)))
