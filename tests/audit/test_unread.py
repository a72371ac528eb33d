"""A release whose file holds more than the audit read cannot pass."""

import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook
from openpyxl.comments import Comment

from privgrain import audit, read_table
from privgrain.io.writing import write_table
from tests.people import people

ORIGINAL, CONTROL, FRESH = people(700, 1), people(500, 2), people(300, 3)
EMAILS = [f"person{n}@example.org" for n in range(len(FRESH))]


def workbook(change):
    def save(folder):
        FRESH.to_excel(folder / "r.xlsx", index=False)
        book = load_workbook(folder / "r.xlsx")
        change(book, book.active)
        book.save(folder / "r.xlsx")
        return folder / "r.xlsx"

    return save


def hidden_sheet(book, sheet):
    hidden = book.create_sheet("source")
    hidden.append(ORIGINAL.iloc[0].tolist())
    hidden.sheet_state = "veryHidden"


def repacked(name, change):
    def save(folder):
        with zipfile.ZipFile(workbook(lambda *_: None)(folder)) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        parts[name] = change(parts.get(name, b""))
        with zipfile.ZipFile(folder / "r.xlsx", "w") as archive:
            for part, content in parts.items():
                archive.writestr(part, content)
        return folder / "r.xlsx"

    return save


def parquet(make):
    def save(folder):
        pq.write_table(make(), folder / "r.parquet")
        return folder / "r.parquet"

    return save


def text(above="", below="", name="r.csv"):
    def save(folder):
        (folder / name).write_text(above + FRESH.to_csv(index=False, header=name.endswith(".csv")) + below)
        return folder / name

    return save


def arff(comment="", sexes="f,m", relation="r"):
    kinds = dict.fromkeys(FRESH, "string") | {"age": "numeric", "hours": "numeric", "sex": f"{{{sexes}}}"}
    attributes = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    return text(f"{comment}@relation {relation}\n{attributes}@data\n", name="r.arff")


arrow = pa.Table.from_pandas
ORPHAN = b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>a@example.org</t></si></sst>'
HIDING = {
    "other sheets": workbook(hidden_sheet),
    "comments": workbook(lambda _, sheet: setattr(sheet["A2"], "comment", Comment("Patient 17", "clerk"))),
    "links": workbook(lambda _, sheet: setattr(sheet["B2"], "hyperlink", "mailto:a@example.org")),
    "page headers": workbook(lambda _, sheet: setattr(sheet.oddHeader.center, "text", "Patient 17")),
    "document properties": workbook(lambda book, _: setattr(book.properties, "description", "Patient 17")),
    "pivot tables": repacked("xl/pivotCache/pivotCacheRecords1.xml", lambda _: b"<r/>"),
    "no cell shows": repacked(
        "xl/sharedStrings.xml",
        lambda old: old.replace(b"</sst>", b"<si><t>a@example.org</t></si></sst>") or ORPHAN,
    ),
    "an index": parquet(lambda: arrow(FRESH.set_axis(EMAILS))),
    "an index. That": parquet(lambda: arrow(FRESH.sample(frac=1, random_state=0))),
    "metadata": parquet(lambda: arrow(FRESH).replace_schema_metadata({"source": EMAILS[0]})),
    "categories that no row holds": parquet(
        lambda: arrow(FRESH.astype({"sex": pd.CategoricalDtype(["f", "m", EMAILS[0]])}))
    ),
    "lines above": text(above="Extract for a@example.org\n\n"),
    "text below": text(below="\nChecked against the row of a@example.org\n"),
    "holds comments": arff(comment="% a@example.org\n"),
    "holds categories that no row": arff(sexes="f,m,'a@example.org'"),
    "also holds comments": arff(relation="r % a@example.org"),
    "also holds an index": lambda _: FRESH.set_axis(range(4_000_000, 4_000_300)),
    'has no "contact"': lambda _: FRESH.assign(contact="Ward 7"),
    "holds an index": lambda _: FRESH.set_axis(EMAILS),
}
CLEAN = {
    "a workbook": workbook(lambda book, _: book.create_sheet("empty")),
    "a numbered page": workbook(lambda _, sheet: setattr(sheet.oddFooter.center, "text", "Page &P")),
    "Parquet": parquet(lambda: arrow(FRESH.astype({"sex": "category"}), preserve_index=True)),
    "ARFF": arff(),
    "blank lines": text(above="\n", below="\n\n"),
}


@pytest.mark.parametrize("what", HIDING)
def test_it_is_named_and_prevents_a_pass(what, tmp_path):
    found = audit(HIDING[what](tmp_path), ORIGINAL, CONTROL)
    assert found.verdict == "inconclusive" and len(found.reasons) == 1
    assert what in found.reasons[0] and "example.org" not in found.reasons[0]


@pytest.mark.parametrize("how", CLEAN)
def test_a_table_alone_has_nothing_unread(how, tmp_path):
    assert read_table(CLEAN[how](tmp_path)).unread == ()


@pytest.mark.parametrize("name", ["r.csv", "r.csv.gz", "r.xlsx", "r.parquet"])
def test_what_we_write_passes(name, tmp_path):
    write_table(read_table(FRESH), tmp_path / name)
    assert audit(tmp_path / name, ORIGINAL, CONTROL).passed


def test_hidden_rows_and_columns_are_audited(tmp_path):
    def hide_rows(book, sheet):
        for row in ORIGINAL.itertuples(index=False):
            sheet.append(list(row))
            sheet.row_dimensions[sheet.max_row].hidden = True

    def hide_column(book, sheet):
        for row, cell in enumerate(["contact", *EMAILS], 1):
            sheet.cell(row, 6, cell)
        sheet.column_dimensions["F"].hidden = True

    assert audit(workbook(hide_rows)(tmp_path), ORIGINAL, CONTROL).verdict == "fail"
    assert '"contact"' in audit(workbook(hide_column)(tmp_path), ORIGINAL, CONTROL).reasons[0]
