import shutil
from datetime import UTC, datetime

import msgspec
import pytest

from gaitway.errors import BadInput, GaitwayError
from gaitway.field.envelope import unseal
from gaitway.field.erasure import Erasure
from gaitway.field.extension import Field
from gaitway.field.keeping import CHECK
from gaitway.field.settings import FieldSettings
from gaitway.field.walks import WalkStore
from gaitway.model import Model
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import write_site
from gaitway.site import Site
from gaitway_trainer.fleet.broker import Broker as BrokerSession
from gaitway_trainer.fleet.compare import compare
from gaitway_trainer.fleet.folder import Fleet, create
from gaitway_trainer.fleet.forget import forget
from gaitway_trainer.fleet.push import push
from gaitway_trainer.training import train
from tests.fixtures.broker import PATIENCE_S, Broker, free_port, wait_until
from tests.fixtures.field import open_to_others, remade


def fleet_at(folder, port):
    create(folder, "building")
    (folder / "fleet.toml").write_text(f"[mqtt]\nport = {port}\n")
    return Fleet.load(folder)


@pytest.fixture
def fleet(tmp_path, broker):
    return fleet_at(tmp_path / "fleet", broker.port)


class LightUnit:
    """The real `Field` on its own connection, in a host with no camera. The benchmark `fleet` runs whole units."""

    shadow = False

    def __init__(self, folder, site, fleet):
        self.unit, self.state, self.site, self.model_file = folder.name, folder / "state", site, folder / "model.zip"
        self.fleet, self.field, self.model = fleet, None, None
        folder.mkdir()

    def credential(self, name):
        return self.state.parents[1] / "fleet" / name

    def client(self, suffix):
        client = self.fleet.client()
        client.connect_async(*self.fleet.login.settings.address)
        return client

    def report(self, *_):
        pass

    try_model = drop_visits = report

    def start(self):
        self.field = Field(self, FieldSettings(key="unit.key"))
        self.field.on_model(self.model)
        return self

    def announce(self, voice, online=True):
        if self.model_file.exists():
            self.model = Model.load(self.model_file)
            self.field.on_model(self.model)
        health = {
            "model": self.model and self.model.id,
            **wait_until(lambda: (h := self.field.health())["field"] and h),
        }
        voice.publish(f"gaitway/{self.unit}/health", msgspec.json.encode(health), retain=True)
        voice.publish(f"gaitway/{self.unit}/availability", "online" if online else "offline", retain=True)


def test_twenty_units_take_a_model_and_those_that_were_off_catch_up(tmp_path, broker, fleet, corridor_site, model_data):
    site, voice = Site(write_site(tmp_path / "site", corridor_site.stage, {})), broker.subscribe("nothing")
    units = [LightUnit(tmp_path / f"door-{n:02}", site, fleet).start() for n in range(20)]
    on, off, model = units[:15], units[15:], tmp_path / "model.zip"

    def take(some, data):
        wait_until(lambda: all(unit.model_file.exists() and unit.model_file.read_bytes() == data for unit in some))

    try:
        for unit in units:
            unit.announce(voice, unit in on)
        for unit in off:
            unit.field.close()
            unit.field._worker.join(PATIENCE_S)
        for data in (remade(model_data, 1, {"erasures": (Erasure.of("eve", 4),)}), latest := remade(model_data, 2)):
            model.write_bytes(data)
            push(model, fleet, print, patience=0)
            take(on, data)
        for unit in on:
            unit.announce(voice)
        states = [delivery.state for delivery in push(model, fleet, print, patience=0)]
        assert states == ["in use"] * 15 + ["offline"] * 5

        broker.stop()
        broker.start()
        take([unit.start() for unit in off], latest)
        for unit in units:  # the erasure came with a model that five of them never saw
            wait_until(lambda unit=unit: (health := unit.field.health()["field"]) and health.erasures == 1)

        broker.subscribe("nothing").publish(fleet.key.topic("corridor"), b"GAITWAY\x01" + bytes(200), retain=True)
        wait_until(lambda: all(unit.field.health()["field"].offer.refused == "not_authentic" for unit in units))
        take(units, latest)
    finally:
        for unit in units:
            unit.field.close()


def test_a_worse_model_stays_back_unless_forced_and_an_erasing_one_goes(
    trained, corridor_site, corridor_vision, fleet, broker
):
    (site, model), stage, heard = trained, corridor_site.stage, broker.subscribe("gaitway-models/#")
    store = WalkStore(Site(site), site)
    for name, seed in corridor_site.people.items():
        for walk in (50, 51, 52):
            visit = collect_visits(stage.film(stage.walker(seed, walk)), corridor_vision, stage.rig.kind)[0]
            store.add(name, CHECK, visit.sightings, datetime.now(UTC))
    good, said = remade(train([site], model).data, threshold=-1e9), []
    assert len(Model(good).manifest.register["walks"]) == 16

    def send(data, **how):
        model.write_bytes(data)
        push(model, fleet, said.append, **how)
        heard_data = lambda: [unseal(message.payload, fleet.key).model for message in heard.messages]  # noqa: E731
        wait_until(lambda: data in heard_data())

    send(good)
    send(remade(good, 1))
    assert "Of 12 held-out walks" in said[-2]
    for data, why in [
        (remade(good, 2, threshold=1e9), "misses 1. held-out walks"),
        (remade(good, 2, people=["ben", "ada", "cleo", "dev"]), "a wrong name"),
        (remade(good, 2, measured={"stranger_rate": 0.05}), "5.00% of strangers"),
        (remade(good, 2, people=["ada", "ben", "cleo", "eve"]), "it lacks dev"),
    ]:
        with pytest.raises(BadInput, match=why):
            send(data)
    for data, why in [(good, "older than"), (remade(good, 86400), "in the future")]:
        with pytest.raises(BadInput, match=why):
            send(data, force=True)
    assert len(heard.messages) == 2
    send(remade(good, 2, threshold=1e9), force=True)
    send(remade(good, 3))

    forget([site], "ben", model)
    send(remade(model.read_bytes(), 4, threshold=1e9))
    shutil.rmtree(site / "erasures")
    with pytest.raises(BadInput, match="has been erased"):
        send(remade(good, 300), force=True)
    assert (site / "erasures").is_dir()


def test_without_held_out_walks_cross_validation_decides(model_data):
    def model(hits):
        return Model(remade(model_data, measured={"named": {"hits": hits, "trials": 100}}))

    assert compare(model(70), model(90), [], []).worse
    assert not compare(model(88), model(90), [], []).worse


def test_a_broker_that_is_absent_or_drops_the_model_is_reported(tmp_path, model_data):
    (model := tmp_path / "model.zip").write_bytes(model_data)
    with pytest.raises(GaitwayError, match="cannot be reached"):
        push(model, fleet_at(tmp_path / "a", free_port()), print)
    (acl := tmp_path / "acl").write_text("topic read #\n")
    strict = Broker(tmp_path / "strict", f"allow_anonymous true\nacl_file {acl}")
    with strict, pytest.raises(GaitwayError, match="refused the model"):
        push(model, fleet_at(tmp_path / "b", strict.port), print)


def test_model_that_is_forwarded_but_not_retained_is_reported(fleet, monkeypatch):
    """As EMQX does with a message over its retainer's limit."""
    monkeypatch.setattr("gaitway_trainer.fleet.broker.ANSWER_S", 2)
    with BrokerSession(fleet, fleet.key.topic("corridor")) as session:
        session.publish(b"older model")
        publish = session._client.publish
        session._client.publish = lambda topic, payload, qos, retain: publish(topic, payload, qos)
        with pytest.raises(GaitwayError, match="did not retain"):
            session.publish(b"newer model")


def test_keys_are_private_and_never_replaced(tmp_path):
    create(tmp_path / "fleet", "building")
    assert not open_to_others(tmp_path / "fleet")
    assert Fleet.load(tmp_path / "fleet").key.topic("room") == "gaitway-models/building/room"
    with pytest.raises(BadInput, match="has its keys already"):
        create(tmp_path / "fleet", "building")
    with pytest.raises(BadInput, match="plain letters"):
        create(tmp_path / "other", "a/#")
