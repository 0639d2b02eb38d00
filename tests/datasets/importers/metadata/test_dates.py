import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasets.importers.metadata.dates import read_date
from tests.support.exports import read_csv

EXACT = {
    "1852": (1852, 1852),
    "1660-65": (1660, 1665),
    "1598 – 1602": (1598, 1602),
    "1808–9": (1808, 1809),
    "1884/86": (1884, 1886),
    "1404-10": (1404, 1410),
    "1480s": (1480, 1489),
    "1920's": (1920, 1929),
    "mid-1650s": (1653, 1656),
    "XVIII century": (1700, 1799),
    "seventeenth-century": (1600, 1699),
    "late 18th century": (1767, 1799),
    "13th century, second half": (1250, 1299),
    "last quarter of the 15th century": (1475, 1499),
    "late 16th–early 17th century": (1567, 1633),
    "first half of the 1600s": (1600, 1649),
    "Utf. 1880-talet": (1880, 1889),
    "between 1627 and 1629": (1627, 1629),
    "1910 or 1911": (1910, 1911),
    "18 June 1889": (1889, 1889),
    "Dec. 3, 1889": (1889, 1889),
    "1889-06-18": (1889, 1889),
    "400–375 B.C.": (-400, -375),
    "5th century BCE": (-500, -401),
    "30 B.C.–A.D. 14": (-30, 14),
}
APPROXIMATE = {
    "ca. 1565–70": (1565, 1570),
    "c.1650": (1650, 1650),
    "ca. 1150–ca. 1250": (1150, 1250),
    "Circa 1890": (1890, 1890),
    "1885 (?)": (1885, 1885),
    "186[3?]": (1863, 1863),
    "probably 1640s": (1640, 1649),
    "1865 or later": (1865, 1865),
}
UNREAD = ["", "n.d.", "1600s", "1905-07", "1698-02", "1700-1600", "after 1650", "before 1889", "12"]
UNREAD += [
    "late 1889",
    "17th",
    "Edo period",
    "model 1850, cast 1893",
    "9999",
    "1850, no. 1893",
    "3/4/89",
]


def test_each_form_gives_its_years_and_no_more():
    assert {text: read_date(text) for text in EXACT} == {t: (*y, False) for t, y in EXACT.items()}
    assert {text: read_date(text) for text in APPROXIMATE} == {
        t: (*y, True) for t, y in APPROXIMATE.items()
    }


@pytest.mark.parametrize("text", UNREAD)
def test_what_is_open_ended_or_ambiguous_is_not_guessed(text):
    assert read_date(text) is None


WORDS = "ca. late early mid - – / or and century first half of , ? BC CE "
WORDS += "17th 3rd xv 1650 1600s 1650s 65 9 0"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_reading_is_a_range_and_a_hedge_widens_none(text):
    if dating := read_date(text):
        assert dating.year_from <= dating.year_to
        assert read_date(f"about {text}") == (*dating[:2], True)


def test_nine_in_ten_real_dates_overlap_their_museums_years(real_data):
    rows = read_csv(real_data / "museums/dates.csv")
    overlapping = [
        (dating := read_date(row["date_text"]))
        and dating.year_from <= int(row["end_year"])
        and dating.year_to >= int(row["begin_year"])
        for row in rows
    ]
    assert overlapping.count(True) >= 0.9 * len(rows)
