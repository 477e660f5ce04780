import pytest

from sigtorch.data.layouts import read_samples
from sigtorch.errors import SigtorchError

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
