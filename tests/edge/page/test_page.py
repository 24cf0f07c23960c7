import json
import ssl
import subprocess
from base64 import b64decode
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from types import SimpleNamespace
from typing import get_args

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from gaitway.errors import BadInput
from gaitway.events import Reason, VisitRecord
from gaitway.page import live
from gaitway.page.scene import draw, glimpse
from gaitway.page.server import Server, read_certificate, read_token
from gaitway.page.settings import PageSettings
from gaitway.pipeline import Pipeline
from gaitway.reasons import REASONS
from gaitway.site import Site
from gaitway.site.recording import read_recording
from gaitway.site.userfiles import convert

TOKEN = "0123456789abcdef"


def get(server, path="/state", **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        reply = connection.getresponse()
        return reply.status, reply.read()


def serving(**settings):
    return closing(Server("127.0.0.1", 0, lambda at: b"%g" % at, **settings))


def test_without_a_token_only_this_machine_is_answered():
    with serving() as server:
        assert get(server, "/state?at=1.5") == (200, b"1.5")
        assert get(server, Host="localhost:9000")[0] == 200  # through an SSH tunnel
        assert get(server, Host="elsewhere.example") == (403, b"")
        assert get(server, X_Forwarded_For="192.0.2.1") == (403, b"")
        assert get(server, "/../settings.py") == (404, b"")


def test_a_token_is_needed_for_all_but_the_empty_page():
    with serving(token=TOKEN) as server:
        assert get(server, "/")[0] == 200
        assert get(server) == get(server, Authorization="Bearer é" + TOKEN) == (401, b"")
        assert get(server, Authorization=f"Bearer {TOKEN}", Host="door.example") == (200, b"0")


def test_settings_that_would_expose_it_are_refused(tmp_path):
    with pytest.raises(BadInput, match="needs `token_file`"):
        convert({"host": "0.0.0.0"}, PageSettings, "[page]")
    (tmp_path / "token").write_text("1234\n")
    with pytest.raises(BadInput, match="16 to 256"):
        read_token(tmp_path / "token")


def test_https(tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=door -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with serving(tls=read_certificate(certificate, key)) as server:
        connection = HTTPSConnection(*server.server_address, context=ssl.create_default_context(cafile=certificate))
        connection.request("GET", "/state")
        assert connection.getresponse().read() == b"0"
    with closing(connection), pytest.raises(OSError):  # closing the server ends a viewer's open connection
        connection.request("GET", "/state")
        connection.getresponse()


def test_every_reason_is_explained():
    assert set(REASONS) == set(get_args(Reason))


def played(simulated):
    site = Site(simulated.folder)
    pipeline = Pipeline("door", site.rig.kind, site.vision(), None)
    for frame in read_recording(simulated.probe("ada"), site.rig):
        yield frame, pipeline, pipeline.process(frame)
    yield frame, pipeline, pipeline.finish()


def test_a_room_shows_silhouettes_and_voxels_and_no_colour(room_site):
    frame, pipeline, _ = next(step for step in played(room_site) if step[0].time >= 3)
    scene, (track,) = draw(glimpse(frame, pipeline), room_site.stage.rig), pipeline.visits
    centre = track.last.body.points.mean(axis=0)
    for picture, camera in zip(scene["pictures"], room_site.stage.rig.cameras, strict=True):
        image = cv2.imdecode(np.frombuffer(b64decode(picture["png"]), np.uint8), cv2.IMREAD_UNCHANGED)
        assert image.ndim == 2 and set(np.unique(image)) == {0, 255}
        expected = cv2.projectPoints(centre[None], camera.rvec, camera.tvec, camera.matrix, camera.distortion)[0]
        assert np.argwhere(image).mean(axis=0)[::-1] == pytest.approx(expected.ravel(), abs=8)
    voxels = scene["people"][0]["voxels"]
    cells = np.frombuffer(b64decode(voxels["cells"]), np.uint8).reshape(-1, 3)
    assert cells * voxels["size"] + voxels["corner"] == pytest.approx(track.last.body.points, abs=1e-3)


@pytest.fixture
def page(corridor_site):
    host = SimpleNamespace(unit="door", site=Site(corridor_site.folder))
    with closing(live.Page(host, PageSettings(port=0))) as made:
        yield made


def test_the_loop_never_draws_and_viewers_share_a_drawing(page, corridor_site, monkeypatch):
    drawn = []
    monkeypatch.setattr(live, "draw", lambda *seen: drawn.append(seen))
    monkeypatch.setattr(live, "FRESH_S", 1000)
    monkeypatch.setattr(live, "DRAW_EVERY_S", 0)
    monkeypatch.setattr(live, "DRAWING_SHARE", np.inf)
    get(page.server)
    for step in played(corridor_site):
        page.on_frame(*step)
    assert not drawn
    monkeypatch.setattr(live, "DRAW_EVERY_S", 1000)
    assert len({get(page.server) for _ in range(5)}) == len(drawn) == 1


@pytest.mark.parametrize("how", ["blocked", "erased"])
def test_a_name_leaves_the_list_with_its_owner(page, corridor_site, monkeypatch, how):
    monkeypatch.setattr(live, "DRAW_EVERY_S", 0)
    monkeypatch.setattr(live, "DRAWING_SHARE", np.inf)
    frame, pipeline, visit = next(
        (frame, pipeline, event)
        for frame, pipeline, events in played(corridor_site)
        for event in events
        if isinstance(event, VisitRecord)
    )
    pipeline.barred = lambda person: person == "ada"
    page.on_frame(frame, pipeline, [replace(visit, person=name) for name in ["ada"] * 30 + ["ben"]])
    assert b"ada" in get(page.server)[1].replace(visit.visit.encode(), b"")
    page.on_health(None) if how == "blocked" else page.on_model(SimpleNamespace(people=["ben"]))
    assert [visit["person"] for visit in json.loads(get(page.server)[1])["visits"]] == ["ben"] + [None] * 19
