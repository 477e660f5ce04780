import csv
import math
import re
from dataclasses import replace

import pyarrow.parquet
import pytest

from sigtorch import SigtorchError, compare, load_model
from sigtorch.data.claims import read_claims
from sigtorch.data.samples import Sample
from sigtorch.verification.mandates import SAME_INK
from sigtorch.verification.wording import likelihood
from tests.cheques import accepted, cheque

RULE = {"signers": ["000", "001", "002"], "need": 2, "strictness": "low"}


def test_two_of_three_is_met_by_two_and_never_by_one_twice_or_a_stranger(
    enrolled, signed, tmp_path
):
    def verdict(*signatures):
        return enrolled.verify(cheque(tmp_path / "cheque.png", *signatures), **RULE)

    first, third = accepted(enrolled, signed, 0), accepted(enrolled, signed, 2)
    met = verdict(first, third)
    assert (met.decision, met.writer, met.need, met.missing) == ("accept", None, 2, ["001"])
    assert [(one.writer, one.decision, one.box and one.box[0] > 1250) for one in met.signers] == [
        ("000", "accept", True),
        ("001", None, None),
        ("002", "accept", False),
    ]
    for second in (first, signed(0)[5], signed(7)[0]):
        unmet = verdict(first, second)
        assert not unmet and unmet.missing == ["001", "002"]


def test_two_boxes_on_one_place_are_not_two_signers(enrolled, signed, tmp_path):
    image = cheque(tmp_path / "c.png", accepted(enrolled, signed, 0), accepted(enrolled, signed, 2))
    verifier, names = enrolled.verifier, ("000", "002")
    apart = verifier.read(Sample.of(image, strictness="low").signed_by(names, 2))
    stacked = [replace(one, box=apart.detections[0].box) for one in apart.detections]
    signers = [verifier.enroll(name, enrolled.references(name)) for name in names]
    assert verifier.verify(apart, signers).outcome.decision == "accept"
    case = verifier.verify(replace(apart, detections=tuple(stacked)), signers)
    assert case.outcome.decision == "review" and SAME_INK in [f.message for f in case.findings]


def test_trying_three_signers_lets_no_more_impostors_through_than_trying_one(enrolled, signed):
    def thresholds(*signers):
        sample = Sample.of(signed(0)[6]).signed_by(signers, 1)
        return enrolled.verify_sample(sample).findings[0].thresholds

    one, three = thresholds("000"), thresholds("000", "001", "002")
    assert math.exp((three.accept - one.accept) / one.accept_tail) == pytest.approx(3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",a|b,", "Give the need"),
        (",a|b| a,2", "'a' is named twice"),
        (",ü|u\u0308,2", "named twice"),
        (",a|b,3", "from 1 to 2"),
        (",a|b,0", "from 1 to 2"),
        (",a|b,1.5", "not a whole number"),
        (",a||b,1", "not blank"),
        (",a|#N/A,1", "error value"),
        ("a,b|c,1", "not both"),
        ("a,,2", "has no signers"),
        (",,", "the writer is empty"),
        ("," + "|".join(map(str, range(21))) + ",1", "at most 20"),
    ],
)
def test_a_rule_that_cannot_be_understood_is_refused_with_its_line(tmp_path, row, cause):
    (tmp_path / "day.csv").write_text(f"image,writer,signers,need\nx.png,a,,\ny.png,{row}\n")
    with pytest.raises(SigtorchError, match=f"line 3: .*{cause}"):
        read_claims(tmp_path / "day.csv")


def test_need_is_the_banks_own_column_unless_there_are_signers(tmp_path):
    (tmp_path / "a.csv").write_text("image,writer,need\nx.png,a,urgent\n")
    (tmp_path / "b.csv").write_text("image,Signers,Need\nx.png,007 | b,2\ny.png,c,\n")
    assert read_claims(tmp_path / "a.csv")[0].extra == {"need": "urgent"}
    rules = [(one.signers, one.need, one.extra) for one in read_claims(tmp_path / "b.csv")]
    assert rules == [(("007", "b"), 2, {}), (("c",), 1, {})]


@pytest.fixture
def day(enrolled, signed, tmp_path):
    lines = [
        "image,writer,strictness,cheque,status,=payee",
        f"{accepted(enrolled, signed, 0)},000,,007,new,=1+1",
        f"{signed(1)[0]},000,Low,008,,Müller",
        f"{signed(0)[0]},000,medium,009,,",
        "missing.png,000,,010,,",
    ]
    (tmp_path / "day.csv").write_text("\n".join(lines), "utf-8")
    return tmp_path / "day.csv"


def test_a_day_ends_in_a_summary_and_a_table_with_the_banks_columns(enrolled, day, tmp_path):
    done = enrolled.verify_all(day, out=tmp_path / "out.csv")
    assert str(done.summary) == "1 accepted, 1 to review, 1 rejected, 1 not judged"
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = ("cheque", "strictness", "decision", "status", "status (input)", "'=payee")
    assert [[row[name] for name in names] for row in rows] == [
        ["007", "high", "accept", "ok", "new", "'=1+1"],
        ["008", "low", "reject", "ok", "", "Müller"],
        ["009", "medium", "review", "ok", "", ""],
        ["010", "high", "", "unreadable", "", ""],
    ]
    assert float(rows[1]["log10_lr"]) == done.verdicts[1].log10_lr < 0

    enrolled.verify_all(day, out=tmp_path / "out.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["cheque"][0], table["=payee"][0], table["writer"][0]) == ("007", "=1+1", "000")
    assert table["score"] == [verdict.score for verdict in done.verdicts]


def test_a_table_replaces_only_an_earlier_table(enrolled, day, tmp_path):
    out = tmp_path / "out.csv"
    enrolled.verify_all(day, out=out)
    enrolled.verify_all(day, out=out)
    out.write_bytes(out.read_bytes().replace(b"message", b"message,my notes", 1))
    for path, cause in [
        (out, "not an earlier"),
        (day, "the input"),
        (enrolled.store.path, "end in"),
    ]:
        before = path.read_bytes()
        with pytest.raises(SigtorchError, match=cause):
            enrolled.verify_all(day, out=path)
        assert path.read_bytes() == before


def test_a_batch_report_opens_with_the_summary_and_stays_small(enrolled, signed, tmp_path):
    lines = [f"{cheque(tmp_path / f'{w}.png', signed(w + 2)[6])},{w:03}" for w in range(2)]
    (tmp_path / "day.csv").write_text("\n".join(["image,writer", *lines]))
    enrolled.verify_all(tmp_path / "day.csv", report=tmp_path / "day.html")
    page = (tmp_path / "day.html").read_text()
    assert page.index("0 accepted, 0 to review, 2 rejected, 0 not judged") < page.index("<img")
    assert page.count('alt="Page 1"') == page.count('<div class="mark') == 2
    assert len(page) < 2 * 50_000


def test_an_examiners_report_is_neutral_and_gives_the_rates_of_no_more_references(signed, tmp_path):
    model, report = load_model(), tmp_path / "report.html"
    rates = {count: {"genuine_accepted": count / 10, "eer": 0.0123} for count in (1, 3, 5)}
    heading = {"case_number": "QD-17", "examiner": "<b>Ines</b>", "notes": "Seen in the original."}

    def page(measured):
        model.calibration = replace(model.calibration, measured=measured)
        compare(signed(0, "forged")[0], signed(0)[:4], model=model, report=report, **heading)
        return " ".join(report.read_text().split())

    text = page({"high": rates})
    assert all(words in text for words in ("QD-17", "&lt;b&gt;Ines", "Seen in the original."))
    assert "with 3 references" in text and "Genuine signatures accepted</td><td>30.00%" in text
    assert "Skilled forgeries accepted</td><td>not measured" in text and "1.23%" in text
    assert len(re.findall(r"Reference \d(, the closest)?: similarity \d", text)) == 4
    assert text.count(", the closest") == 1 and "Proposition H2" in text
    assert 'class="verdict' not in text and 'class="mark re' not in text
    assert "holds no measured error rates" in page({})
    with pytest.raises(SigtorchError, match="go into a report"):
        compare(signed(0)[6], signed(0)[0], examiner="Ines")


@pytest.mark.parametrize(
    ("log10_lr", "words"),
    [
        (0.2, "support neither."),
        (
            1.5,
            "32 times more probable if H1 is true than if H2 is. That is moderate support for H1",
        ),
        (-0.5, "3.2 times more probable if H2 is true than if H1 is. That is weak support for H2"),
        (-3, "1,000 times more probable if H2"),
        (3, "strong support for H1 over H2. The method states no larger ratio."),
    ],
)
def test_the_likelihood_ratio_in_words(log10_lr, words):
    assert words in likelihood(log10_lr, bound=3)
