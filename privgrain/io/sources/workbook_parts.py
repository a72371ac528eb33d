"""What a workbook holds beside the cells that were read. Whatever is not known to be harmless counts."""

import io
import re
import zipfile
from collections.abc import Collection
from xml.etree import ElementTree

_PLUMBING = re.compile(
    r"\[Content_Types\]\.xml|.*\.rels|.*/|docProps/(app|core)\.xml|xl/(workbook|styles|sharedStrings|calcChain)\.xml"
    r"|xl/(theme|worksheets|tables)/\w+\.xml|xl/printerSettings/\w+\.bin|xl/persons/person\.xml"
)
_PARTS = {
    r"(?i).*comments.*|.*\.vml": "comments",
    r"xl/pivot.*": "pivot tables, which keep a copy of their source",
    r"docProps/.*|customXml/.*": "document properties",
    r".*": "charts, pictures, links or other embedded parts",
}
# Elements of a sheet or of the workbook in which somebody can have typed or pasted text.
_ELEMENTS = {
    "formulas": rb"<(\w+:)?f[ >]",
    "links": rb"<(\w+:)?hyperlink ",
    "drop-down lists, filters or conditions": rb"<(\w+:)?(dataValidation|filter|customFilter|cfRule)[ >]",
    "page headers or footers": rb"<(\w+:)?(odd|even|first)(Header|Footer)[^<>]*>[^<]*[^<&\s]{2}",
    "defined names": rb'<(\w+:)?definedName (?![^<>]*name="_xlnm\.)',
}
_PROPERTIES = re.compile(rb"<\w+:(title|subject|description|keywords|category)[^<>]*(?<!/)>\s*[^<\s]")
_PAGE_NUMBERING = re.compile(rb'&amp;("[^"<]*"|&quot;.*?&quot;|[A-Z]|\d+)|Page')


def unread_parts(data: bytes, cells: Collection[str] | None) -> list[str]:
    """`cells` are the texts of the only sheet, or None if there are more. Those are the caller's to count."""
    if not data.startswith(b"PK"):
        return ["parts that cannot be inspected in this format"]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" not in names:
            return ["parts that cannot be inspected in this format"]
        found = [
            next(what for pattern, what in _PARTS.items() if re.fullmatch(pattern, name))
            for name in names
            if not _PLUMBING.fullmatch(name)
        ]
        for name in names:
            if re.fullmatch(r"xl/(workbook|worksheets/\w+)\.xml", name):
                markup = _PAGE_NUMBERING.sub(b"", archive.read(name))
                found += [what for what, pattern in _ELEMENTS.items() if re.search(pattern, markup)]
        if "docProps/core.xml" in names and _PROPERTIES.search(archive.read("docProps/core.xml")):
            found.append("document properties")
        shared = "xl/sharedStrings.xml"
        if cells is not None and shared in names and _has_orphans(archive.read(shared), cells):
            found.append("text that is stored though no cell shows it")
    return list(dict.fromkeys(found))


def _has_orphans(shared_strings: bytes, cells: Collection[str]) -> bool:
    """Some programs leave the text of deleted cells behind."""
    shown = {"".join(text.split()) for text in cells} | {""}
    try:
        items = ElementTree.fromstring(shared_strings)
    except ElementTree.ParseError:
        return True
    texts = (
        "".join(t.text or "" for t in (*item.findall("{*}t"), *item.findall("{*}r/{*}t"))) for item in items
    )
    return any("".join(text.replace("_x000D_", "").split()) not in shown for text in texts)
