from gaitway.daemon.checks import Checks
from gaitway.daemon.config import Config
from tests.fixtures.broker import free_port


def findings(unit):
    return {part: (grade, text) for part, grade, text in Checks(Config.load(unit.config))}


def test_a_good_unit_passes_and_nothing_is_published(corridor_site, corridor_model, broker, make_unit):
    heard = broker.subscribe()
    found = findings(unit := make_unit(site=corridor_site.folder, model=corridor_model))
    assert found.pop("clock")[0] in ("ok", "warning")
    assert found.pop("camera")[0] in ("ok", "warning")  # a busy machine lowers the rate
    assert {grade for grade, _ in found.values()} == {"ok"}
    assert not heard.messages
    assert not unit.state.exists()


def test_each_failure_says_what_to_do(corridor_site, make_unit):
    camera = {"driver": "simulator", "script": [], "stage": {"knocked_deg": 5}}
    found = findings(
        make_unit(site=corridor_site.folder, camera=camera, mqtt={"port": free_port()}, state="unit.toml/x")
    )
    advice = {"model": "gaitway-trainer train", "broker": "`port`", "camera": "turn it back", "state": "set `state`"}
    assert {part for part, (grade, _) in found.items() if grade == "failed"} == {
        *advice,
        "people",
    }  # its records are in `state`
    assert all(words in found[part][1] for part, words in advice.items())

    found = findings(make_unit(site="nowhere"))
    assert (found["calibration"][0], found["camera"][0], found["broker"][0]) == ("failed", "skipped", "ok")


def test_a_running_unit_is_asked_about_its_camera_and_left_alone(corridor_site, corridor_model, broker, make_unit):
    heard, unit = broker.subscribe(), make_unit(site=corridor_site.folder, model=corridor_model).start()
    heard.wait("availability", "online".__eq__)
    unit.cue(fault="cover", seconds=600)
    heard.wait("health", lambda health: "camera" in health["problems"])
    grade, text = findings(unit)["camera"]
    assert (grade, "covered" in text) == ("failed", True)
    assert "broker" not in unit.log.replace(str(unit.folder), "")
