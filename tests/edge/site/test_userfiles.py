import contextlib
from typing import Literal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitway.errors import BadInput
from gaitway.site.storage import Storage
from gaitway.site.timestamps import read_timestamps
from gaitway.site.userfiles import read_csv, read_toml


class Broker(msgspec.Struct):
    host: str
    mode: Literal["plain", "tls"] = "tls"


class Settings(msgspec.Struct):
    unit: str
    mqtt: Broker | None = None


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return save


def test_toml_from_notepad(saved):
    path = saved('\ufeffUnit = "Door"\r\n\r\n[MQTT]\r\nHOST = "Hub"\r\nmode = "Plain"\r\n')
    assert read_toml(path, Settings) == Settings("Door", Broker("Hub", "plain"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('unit = "a"\n[mqtt]\nhots = "b"', "no key `mqtt.hots`; did you mean `mqtt.host`"),
        ('unit = "a"\nUNIT = "b"', "given twice"),
        ("unit = 3", "Expected `str`.*`unit`"),
        ("", "Missing required field `unit`"),
        ("unit = door", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * (2 << 20), "limit of 1 MB"),
    ],
    ids=range(7),
)
def test_toml_mistakes(saved, text, message):
    with pytest.raises(BadInput, match=message):
        read_toml(saved(text), Settings)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_other_encodings_are_refused(saved, encoding):
    with pytest.raises(BadInput, match="UTF-8"):
        read_toml(saved('unit = "é"', encoding), Settings)


@pytest.mark.parametrize("mark", ",;\t|")
def test_csv_from_a_spreadsheet(saved, mark):
    text = '\ufeffStaff list^^\r\n\r\nPerson^ Badge ID^\r\n"Zoe\u0308, A."^ 7^\r\n^^\r\nBo\r\n'.replace("^", mark)
    assert list(read_csv(saved(text), "person")) == [
        (4, {"person": "Zoë, A.", "badge_id": "7"}),
        (6, {"person": "Bo", "badge_id": ""}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "frame,time_s\n0,0.0\n1,0.04\n2,0.1\n",
        "\ufeffRun 3\r\n\r\nFrame;Time (s)\r\n0;0,0\r\n1;0,04\r\n;\r\n2;0,1\r\n",
        "frame,time_s\n2,0.1\n1,0.04\n0,0\n",
        "time\n5,00\n5,04\n5,10\n",
        "Time [ms]\tgain\n1000\t1\n1040\t1\n1100\t1\n",
        "#timestamp [ns],filename\n1700000000000000001,a\n1700000000040000001,b\n1700000000100000001,c\n",
        "timestamp\n7000000\n7040000\n7100000\n",
        "timestamp\n2027-01-05T23:59:59.95Z\n2027-01-05T23:59:59.99Z\n2027-01-06T00:00:00.05Z\n",
        "time\n09:00:00.000\n09:00:00.040\n09:00:00.100\n",
        "# timestamp format v2\n0\n40\n100\n",
        "0,0.0\n1,0.04\n2,0.1\n",
    ],
)
def test_timestamps_in_every_form(saved, text):
    assert read_timestamps(saved(text), 25) == pytest.approx([0, 0.04, 0.1], abs=1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s\n0\n0.04\n0.04\n", "line 4: this time is not later"),
        ("time_s\n0\n40\n80\n", "true unit"),
        ("time\n0\n1\n2\n", "does not fit 25 frames"),
        ("time_s\n0\nnan\n", "line 3: 'nan'"),
        ("frame,time_s\n0,0\n1,0,04\n", "line 3 has more cells"),
        ("0,00\n0,04\n0,08\n", "listed twice"),
        ("time,timestamp\n0,1\n", "keep one"),
        ("a,b\n0,1\n", "no column is headed"),
        ("time_s\n", "no times"),
    ],
)
def test_ambiguous_timestamps(saved, text, message):
    with pytest.raises(BadInput, match=message):
        read_timestamps(saved(text), 25)


PIECES = [*'019.,;:-e"[]{}<>=#\n\t ', "time", "frame", "time_s\n", "1e99", "unit", "a: ", "<opencv_storage>", "</", "²"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_text(text)
    with contextlib.suppress(BadInput):
        times = read_timestamps(path, 25)
        assert times[0] == 0 and (times[1:] > times[:-1]).all()
    with contextlib.suppress(BadInput):
        assert read_toml(path, Settings).unit in text
    with contextlib.suppress(BadInput):
        assert abs(Storage(path).number("a")) < 1e12
