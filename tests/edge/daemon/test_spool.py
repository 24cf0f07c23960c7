import os
import resource
import signal
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

import msgspec
import pytest

from gaitway.daemon.problems import Problems
from gaitway.daemon.spool import Spool
from gaitway.events import VisitRecord

CHANGES = {"open", "write", "flush", "fsync", "replace", "rename", "unlink", "mkdir"}


def record(visit, person="ada"):
    about = {"unit": "u", "time": datetime.now(UTC), "visit": str(visit), "model": None, "others": 0, "duration_s": 1}
    outcome = {"outcome": "identified", "published": False, "reason": "matched", "direction": "towards"}
    return msgspec.json.encode(VisitRecord(**about, **outcome, person=person))


def drain(spool):
    visits = []
    while due := spool.oldest():
        visits.append(int(msgspec.json.decode(due[1])["visit"]))
        spool.remove(due[0])
    return visits


def filled(folder, bound, visits):
    spool = Spool(folder, bound, Problems())
    for visit in visits:
        spool.append(record(visit))
    return spool


def killed_at(step, action):
    """Runs it in a child that gets SIGKILL before its `step`th change to the disk. Returns whether it came to that."""
    if not (child := os.fork()):
        calls = count()

        def watch(frame, event, function):
            if event == "c_call" and function.__name__ in CHANGES and next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(watch)
            action()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("stored", "action", "outcomes"),
    [
        (1, lambda spool: spool.append(record(9)), [([0], 0), ([0, 9], 0)]),
        (3, lambda spool: spool.append(record(9)), [([1, 2], 1), ([2], 2), ([2, 9], 2)]),
        (2, lambda spool: spool.remove(spool.oldest()[0]), [([0, 1], 0), ([1], 0)]),
    ],
    ids=["storing", "dropping and counting", "removing"],
)
def test_kill_at_every_step_of_a_write_loses_nothing_stored(tmp_path, stored, action, outcomes):
    seen = []
    for step in count():
        spool = filled(tmp_path / str(step), 2, range(stored))
        killed = killed_at(step, lambda spool=spool: action(spool))
        after = Spool(tmp_path / str(step), 2, Problems())
        if (outcome := (drain(after), after.lost)) not in seen:
            seen.append(outcome)
        assert not any(path.stat().st_size for path in (tmp_path / str(step)).iterdir())
        if not killed:
            break
    assert seen == outcomes


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_keeps_records_in_memory_until_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr("gaitway.daemon.problems.log.disabled", True)
    spool = Spool(tmp_path, 3, problems := Problems())
    spool.append(record(0))
    with full_disk():
        for visit in range(1, 5):
            spool.append(record(visit))
    assert "disk" in problems.now
    spool.save()
    assert not problems.now
    after = Spool(tmp_path, 3, Problems())
    assert (drain(after), after.lost) == ([2, 3, 4], 2)


def test_a_damaged_record_is_counted_and_a_newer_format_is_left_alone(tmp_path):
    filled(tmp_path, 9, range(3))
    sorted(tmp_path.iterdir())[1].write_bytes(b"\0\xff")
    (tmp_path / "7.v2").write_text("?")
    spool = Spool(tmp_path, 9, problems := Problems())
    assert (drain(spool), spool.lost) == ([0, 2], 1)
    assert "newer" in problems.now["queue"]
    assert (tmp_path / "7.v2").exists()


def test_an_erased_name_leaves_the_disk(tmp_path):
    spool = filled(tmp_path, 2, range(3))
    spool.append(record(3, "ben"))
    spool.drop(lambda person: person == "ada")
    assert not any(b"ada" in path.read_bytes() for path in tmp_path.iterdir())
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.iterdir())
    assert drain(spool) == [3]
