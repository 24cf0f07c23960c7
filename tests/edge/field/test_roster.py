import csv
import io
import unicodedata
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitway.errors import BadInput
from gaitway.field.roster import Entry, badge_id, doubts, read_roster, remove_rows

CLEAN = "person,name,badge,expires\nzoë,Zoë Ng,417,2031-04-30\nben,,A9|12,\n"
MEANT = {"zoë": Entry("zoë", "Zoë Ng", ["417"], date(2031, 4, 30)), "ben": Entry("ben", "", ["12", "a9"])}


def roster(folder, text):
    (folder / "roster.csv").write_bytes(text.encode())
    return read_roster(folder)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Staff list;;;\n\n" + CLEAN.replace(",", ";") + ";;;\n",
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("person,name,badge,expires", "Person,Display name,Badge ID,Expiry date"),
        CLEAN.replace("417", "000417"),
        CLEAN.replace("417", "417.0"),
        CLEAN.replace("A9|12,", "A9,\nben,,12,"),
        *(
            CLEAN.replace("2031-04-30", typed)
            for typed in (
                "30/04/2031",
                "4/30/2031",
                "30.4.2031",
                "30-Apr-31",
                '"April 30, 2031"',
                "2031-04-30 00:00:00",
            )
        ),
    ],
)
def test_a_roster_means_the_same_however_it_was_saved(tmp_path, text):
    assert roster(tmp_path, text) == MEANT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2031-04-30", "03/04/2031"), "line 2: `03/04/2031` could be more than one date"),
        (CLEAN.replace("2031-04-30", "30/04/31"), "more than one date"),
        (CLEAN.replace("2031-04-30", "2031-02-30"), "not a date"),
        (CLEAN.replace("2031-04-30", "47968"), "not a date"),
        (CLEAN.replace("417", "1.23457E+11"), "rounded a badge id"),
        (CLEAN.replace("417", "#REF!"), "spreadsheet's error"),
        (CLEAN.replace("417", "012"), "also belongs to zoë"),
        (CLEAN.replace("expires", "expirse on"), "head it `expires`"),
        (CLEAN.replace("zoë,", ","), "`person` is empty"),
        (CLEAN.replace("person", "who"), "no row of headings"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        roster(tmp_path, text)


def test_other_dates_show_the_order_and_the_earliest_expiry_wins(tmp_path):
    found = roster(tmp_path, "person,expires\nada,25/12/2031\nAda,03/04/2031\n")
    assert found["ada"].expires == date(2031, 4, 3)


def test_a_misspelt_row_with_an_expiry_is_pointed_out(tmp_path):
    found = roster(tmp_path, "person,expires\nalcie,2031-01-01\nguest,2031-01-01\nbenn,\n")
    (doubt,) = doubts(found, ["alice", "ben"])
    assert "'alcie'" in doubt
    assert "did you mean 'alice'" in doubt


def test_a_reader_and_a_spreadsheet_may_spell_a_badge_differently():
    assert badge_id("0012345") == badge_id("12,345") == badge_id("12\xa0345") == badge_id("１２３４５") == "12345"
    assert badge_id("0A1") != badge_id("A1")


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.text('ab ,;"\n=', max_size=6), min_size=3, max_size=3), st.integers(0, 2), st.sampled_from(",;\t"))
def test_removing_a_row_leaves_every_other_byte(tmp_path_factory, notes, erased, separator):
    def saved(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([["Staff", ""], ["Note", "Person"], *rows])
        return text.getvalue().encode("utf-8-sig")

    folder, rows = tmp_path_factory.mktemp("roster"), [[note, f"p{n}"] for n, note in enumerate(notes)]
    (folder / "roster.csv").write_bytes(saved(rows))
    remove_rows(folder, f"p{erased}".__eq__)
    assert (folder / "roster.csv").read_bytes() == saved(rows[:erased] + rows[erased + 1 :])
