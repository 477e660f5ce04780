import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from sigtorch.data.layouts import read_samples
from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone


@pytest.fixture
def book():
    return Workbook()


@pytest.fixture
def read(book, tmp_path):
    """Add rows, in which a pair is a value and its number format, and read the workbook."""

    def read(*rows):
        for line, row in enumerate(rows, 1):
            for column, content in enumerate(row, 1):
                value, style = content if isinstance(content, tuple) else (content, None)
                cell = book.active.cell(line, column, value)
                cell.number_format = style or cell.number_format
        book.save(tmp_path / "day.xlsx")
        return read_samples(tmp_path / "day.xlsx")

    return read


@pytest.mark.parametrize(
    ("cell", "writer"),
    [
        ("007", "007"),
        (7.0, "7"),
        (123456789012345, "123456789012345"),
        ((123456789012, "0.00E+00"), "123456789012"),
        ((1234567, "#,##0"), "1234567"),
        ((7, "00000"), "00007"),
        ((1234, "000"), "1234"),
        ((1042, r'"C"000\-000'), "C001-042"),
        ("12345678901234567890", "12345678901234567890"),
    ],
)
def test_an_id_keeps_all_its_digits(read, cell, writer):
    assert read(["image", "writer"], ["a.png", cell])[0].writer == writer


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (1234567890123450, "rounded"),
        ((1234567890123450, "0" * 16), "rounded"),
        ("#N/A", "error value"),
        ("=1+1", "UNCALCULATED"),
    ],
)
def test_a_spoiled_id_is_refused_with_its_row(read, cell, cause):
    with pytest.raises(SigtorchError, match=f"line 4: .*{cause}"):
        read(["May"], [], ["image", "writer"], ["a.png", cell])


def test_every_type_of_cell_is_read(read, tmp_path):
    shares = [(0.5, "0%"), (0.07, "0%"), (0.455, "0.0%"), (0.3, "0%")]
    [sample] = read(
        [
            "Image",
            "Writer",
            "page",
            "forged",
            "x",
            "y",
            "width",
            "height",
            "Day",
            "At",
            "Sum",
            "No",
        ],
        ["a.png", 7, 2, True, *shares, date(2024, 5, 1), datetime(2024, 5, 1, 9, 30), 0.1 + 0.2],
    )
    assert (sample.source, sample.page, sample.forged) == (tmp_path / "a.png", 2, True)
    assert sample.zone == Zone((50, 7, 45.5, 30), in_percent=True)
    assert sample.extra == {
        "Day": "2024-05-01",
        "At": "2024-05-01 09:30:00",
        "Sum": "0.3",
        "No": "",
    }


def test_a_merged_label_holds_for_all_its_rows(book, read):
    read(["image", "writer", "label"], ["a", 7, "forged"], ["b", 7], ["c", 7, "genuine"])
    book.active.merge_cells("C2:C3")
    assert [sample.forged for sample in read()] == [True, True, False]


def test_a_formula_gives_its_saved_result(book, tmp_path):
    book.active.append(["image", "writer", "note"])
    book.active.append(["a.png", "=3+4", '=""'])
    book.save(tmp_path / "typed.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "typed.xlsx") as typed,
        zipfile.ZipFile(tmp_path / "day.xlsx", "w") as computed,
    ):
        for name in typed.namelist():  # add the results, as a spreadsheet saves them
            xml = re.sub(rb"(3\+4</f>)<v( ?/>|></v>)", rb"\1<v>7</v>", typed.read(name))
            computed.writestr(name, xml.replace(b'<c r="C2"', b'<c r="C2" t="str"'))
    [sample] = read_samples(tmp_path / "day.xlsx")
    assert (sample.writer, sample.extra) == ("7", {"note": ""})


def test_the_list_is_on_the_one_visible_sheet_that_names_image(book, read):
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["image", "writer"])
        sheet.append(["a.png", title])
    with pytest.raises(SigtorchError, match="'May', 'June'"):
        read(["Notes"])
    book["May"].sheet_state = "hidden"
    assert [sample.writer for sample in read()] == ["June"]


def test_another_file_named_xlsx_is_refused(tmp_path):
    (tmp_path / "day.xlsx").write_text("image,writer\na.png,7\n")
    with pytest.raises(SigtorchError, match=r"not an \.xlsx workbook"):
        read_samples(tmp_path / "day.xlsx")
