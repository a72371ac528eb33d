"""What a spreadsheet program shows, where that is not what a sheet stores."""

import zipfile

import pytest
from openpyxl import Workbook

from privgrain.io.reading import read_table

ROWS = [["ward", "age", "dose"], ["east", 31, 2.5], [None, 45, 3.5], [None, 52, 1.5], ["west", 60, 4.5]]


@pytest.fixture
def read(tmp_path):
    def changed(change, above=(), edit=lambda markup: markup):
        book = Workbook()
        sheet = book.create_sheet("table")
        for row in [*above, *ROWS]:
            sheet.append(row)
        change(sheet)
        book.save(tmp_path / "made.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "made.xlsx") as made,
            zipfile.ZipFile(tmp_path / "t.xlsx", "w") as kept,
        ):
            for name in made.namelist():
                kept.writestr(name, edit(made.read(name)))
        table = read_table(tmp_path / "t.xlsx")
        return table.to_frame().to_dict("list"), "\n".join(table.notes)

    return changed


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    cells, notes = read(lambda sheet: sheet.merge_cells("A2:A4"))
    assert cells["ward"] == ["east", "east", "east", "west"]
    assert 'column "ward": the value of a merged cell' in notes


def test_a_merged_cell_does_not_fill_other_columns(read):
    cells, notes = read(lambda sheet: sheet.merge_cells("B3:C3"))
    assert cells["dose"] == ["2.5", "", "1.5", "4.5"]
    assert 'column "dose": cells that are merged' in notes


def test_a_header_that_is_merged_over_two_rows(read):
    def merge(sheet):
        for area in ("A1:A2", "B1:C1"):
            sheet.merge_cells(area)

    cells, notes = read(merge, above=[["ward", "Measured"]])
    assert list(cells) == ROWS[0]
    assert "merged cell" not in notes


@pytest.mark.parametrize(
    ("stored", "cell", "note"),
    [
        (b"><f>B3/10</f><v/>", "", "1 formula with no stored result"),
        (b"><f>B3/10</f>", "", "1 formula with no stored result"),
        (b"><f>B3/10</f><v>0</v>", "0", "1 formula stored as 0"),
        (b' t="e"><f>B3/0</f><v>#DIV/0!</v>', "", "1 cell with an error"),
        (b"><f>B3/10</f><v>4.5</v>", "4.5", None),
        (b' t="str"><f>""</f><v></v>', "", None),
    ],
)
def test_formulas(read, stored, cell, note):
    cells, notes = read(lambda _: None, edit=lambda markup: markup.replace(b' t="n"><v>3.5</v>', stored))
    assert cells["dose"][1] == cell
    assert f'column "dose": {note}' in notes if note else not notes


def test_hidden_rows_and_columns_are_read_and_named(read):
    def hide(sheet):
        sheet.column_dimensions.group("B", "C", hidden=True)
        sheet.column_dimensions["H"].hidden = True
        for row in (1, 4, 5, 30):
            sheet.row_dimensions[row].hidden = True

    cells, notes = read(hide, above=[["Doses by ward"]])
    assert cells["age"] == ["31", "45", "52", "60"]
    assert 'columns "age", "dose": hidden' in notes and "2 rows hidden" in notes


def test_open_document(tmp_path):
    def text(words, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{words}</text:p></table:table-cell>'
        )

    rows = [
        ">" + text("ward") + text("sex"),
        ">" + text("east", 'table:number-rows-spanned="3"') + text("f"),
        ' table:visibility="filter" table:number-rows-repeated="2"><table:covered-table-cell/>' + text("m"),
        ">" + text("west") + '<table:table-cell table:formula="of:=[.B2]"/>',
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="t">'
            '<table:table-column/><table:table-column table:visibility="collapse"/>'
            + "".join(f"<table:table-row{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    table = read_table(tmp_path / "t.ods")
    assert table["ward"].labels().to_pylist() == ["east", "east", "east", "west"]
    for note in ('"ward": the value of a merged', '"sex": 1 formula', '"sex": hidden', "2 rows hidden"):
        assert note in "\n".join(table.notes)
