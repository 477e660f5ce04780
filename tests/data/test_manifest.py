import re

import pytest

from sigtorch.data.layouts import read_samples
from sigtorch.errors import SigtorchError
from sigtorch.imaging.boxes import Zone

CLEAN = """image,writer,label,page,x,y,width,height
s/a.png,007,genuine,,,,,
s/ü b.png,NA,forged,2,1,2,30,40
"""
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "comma in a heading": CLEAN.replace(",", ";").replace("height", "height;Amount, EUR"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "letter case": CLEAN.replace("image,writer", "Image,WRITER").replace("forged", "Forged"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,\n\n"),
    "title": "Signature image list, May;\n" + CLEAN,
    "Windows": CLEAN.replace("/", "\\").replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "decimals": CLEAN.replace("30,40", "30.0,40.00"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "list.csv").write_bytes(SAVED[form].encode())
    found = [
        (s.source, s.writer, s.forged, s.page, s.zone and s.zone.sides)
        for s in read_samples(tmp_path / "list.csv")
    ]
    assert found == [
        (tmp_path / "s/a.png", "007", False, None, None),
        (tmp_path / "s/ü b.png", "NA", True, 2, (1, 2, 30, 40)),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"file,writer\na.png,1\n", "column named 'image'"),
        (b"image\na.png\n", "column named 'writer'"),
        (b"image,writer,Writer\na.png,1,2\n", "two columns"),
        (b"image,writer\na.png,\n", "line 2: the writer is empty"),
        (b"image,writer\na.png,Smith, John\n", "more cells"),
        (b'image,writer\na.png,"open\nb.png,2\n', "not a valid CSV"),
        (b"image,writer,label\na.png,1,1\n", "neither genuine nor forged"),
        (b"image,writer,x,y,width,height\na.png,1,1.250,2,3,4\n", "x '1.250'"),
        (b"image,writer,x,y\na.png,1,1,2\n", "width"),
    ],
)
def test_an_ambiguous_csv_gets_a_message_with_the_cause(tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(SigtorchError, match=cause):
        read_samples(tmp_path / "list.csv")


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        (tmp_path / "list.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_samples(tmp_path / "list.csv", **options)

    return read


def column(header, cells):
    return [f"image;writer;{header}", *(f"{n}.png;7;{cell}" for n, cell in enumerate(cells))]


@pytest.mark.parametrize(
    ("header", "cells", "zone"),
    [
        ("Zone", "1,2,30,40", Zone((1, 2, 30, 40))),
        ("zone", "50%, 60%, 45.5%, 30%", Zone((50, 60, 45.5, 30), in_percent=True)),
        ("x;y;width;height", "50%;60 %;45,5%;30.125%", Zone((50, 60, 45.5, 30.125), True)),
        ("zone;x;y;width;height", "1,2,3,4;1;2;3;4", Zone((1, 2, 3, 4))),
        ("zone;x;y;width;height", ";;;;", None),
    ],
)
def test_a_zone_comes_in_one_cell_or_in_four(read, header, cells, zone):
    [sample] = read(*column(header, [cells]))
    assert (sample.zone, sample.extra) == (zone, {})


@pytest.mark.parametrize(
    ("header", "genuine", "forged"),
    [
        ("type", "Genuine", "FORGED"),
        ("class", "real", "fake"),
        ("Art", "G", "F"),
        ("kind", "original", "skilled_forgery"),
        ("remark", "", "forgery"),
        ("", "genuine", "forged"),
        ("label", "g", "f"),
        ("forged", "0", "1"),
        ("Forged?", "", "x"),
        ("isFake", "0.0", "1.0"),
        ("is_genuine", "TRUE", "FALSE"),
        ("Genuine (Y/N)", "Y", "N"),
        ("genuine", "T", "F"),
        ("label;forged", "genuine;no", ";yes"),
    ],
)
def test_labels_are_read_whatever_their_header(read, header, genuine, forged):
    samples = read(*column(header, [genuine, forged]))
    assert [(s.forged, s.extra) for s in samples] == [(False, {}), (True, {})]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("type", ["cheque", "mandate"]),
        ("type", ["original", "copy"]),
        ("type", ["0", "1"]),
        ("Sex", ["F", "F"]),
        ("class", ["A", "F", "G"]),
        ("Note", ["may be forged", "looks genuine "]),
        ("fraud_score", ["0", "1"]),
        ("Account No.", ["007", "1.23457E+11", "#N/A", ""]),
        ("Amount", ["1,234,567,890"]),
    ],
)
def test_other_columns_come_back_unchanged(read, header, cells):
    samples = read(*column(header, cells))
    assert [(s.forged, s.extra) for s in samples] == [(False, {header: cell}) for cell in cells]


def test_columns_with_the_same_header_or_none_are_all_kept(read):
    [sample] = read(",image,writer,note,note,", "0,a.png,7,one,two,")
    assert sample.extra == {"(column 1)": "0", "note": "one", "note (column 5)": "two"}


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("type", ["genuine", "disguised"], "line 3: the column 'type' holds labels.*'disguised'"),
        ("class", ["0", "1"], "line 2: the column 'class' holds labels"),
        ("label", ["?"], "neither genuine nor forged"),
        ("is_genuine", ["1", ""], "line 3: .*neither genuine nor forged"),
        ("forged", ["WAHR"], "neither genuine nor forged"),
        ("label;forged", ["genuine;1"], "'label' and 'forged' hold conflicting labels"),
        ("zone", ["North"], "line 2: A zone is x,y,width,height.*'North'"),
        ("x;y;width;height", ["1%;2;3;4"], "line 2: .*all in pixels or all in %"),
        ("zone;x;y;width;height", ["1,2,3,4;1;2;3;5"], "line 2: the zone is 1,2,3,4, but"),
        ("where", ["10,20,300,40"], "zones in the column 'where'"),
        ("bbox", ["100,200,300,400"], "zones in the column 'bbox'"),
        ("x_min;y_min;x_max;y_max", ["1;2;3;4"], "corners"),
    ],
)
def test_labels_and_zones_are_never_guessed_or_dropped(read, header, cells, cause):
    with pytest.raises(SigtorchError, match=cause):
        read(*column(header, cells))


@pytest.mark.parametrize(
    ("cause", "writer"),
    [
        *(("rounded", id) for id in ["1.23457E+11", "1,23457E+11", "1E+15", "1.2e11"]),
        *(("error value", id) for id in ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!"]),
        *(("error value", id) for id in ["#N/D", "#####", "Err:502"]),
    ],
)
def test_an_id_that_a_spreadsheet_spoiled_is_refused(read, cause, writer):
    with pytest.raises(SigtorchError, match=f"line 4: the writer '{re.escape(writer)}' .*{cause}"):
        read("Title", "image;writer", "a.png;1", f"b.png;{writer}")


@pytest.mark.parametrize("writer", ["12E45", "1E5", "#1042", "#A", "12345678901234567890"])
def test_an_id_that_only_looks_spoiled_is_kept(read, writer):
    assert read("image;writer", f"a.png;{writer}")[0].writer == writer


def test_one_place_cannot_have_two_labels(read):
    rows = ["image;writer;label;page;zone", "a.png;7;genuine;;", "a.png;7;genuine;;"]
    rows += ["a.png;7;forged;2;", "a.png;7;forged;;1,2,3,4"]
    assert [sample.forged for sample in read(*rows)] == [False, False, True, True]
    with pytest.raises(SigtorchError, match=r"line 6: .* conflicting label on line 2"):
        read(*rows, "./a.png;7;forged;1;")


def test_a_list_of_boxes_has_any_number_for_an_image(read):
    rows = ["image,writer,x,y,width,height", "a.png,,1,2,3,4", "a.png,7,5,6,7,8", "b.png,,,,,", "c"]
    assert [(s.image, s.writer, s.zone) for s in read(*rows, need_writers=False)] == [
        ("a.png", None, Zone((1, 2, 3, 4))),
        ("a.png", "7", Zone((5, 6, 7, 8))),
        ("b.png", None, None),
        ("c", None, None),
    ]
