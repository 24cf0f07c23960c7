"""A unit names the cause when a real broker refuses or evicts it."""

import json
from pathlib import Path

from gaitway_trainer.fleet.folder import create
from tests.fixtures.broker import Broker, program, wait_until


def find_security_plugin():
    library_directory = Path(program("mosquitto")).resolve().parents[1] / "lib"
    name = "mosquitto_dynamic_security.so"
    return next(path for pattern in (name, f"*/{name}") for path in library_directory.glob(pattern))


def test_refused_subscriptions_are_reported(make_unit, corridor_site, tmp_path):
    access = {"publishClientSend": True, "publishClientReceive": True, "subscribe": False, "unsubscribe": True}
    (tmp_path / "security.json").write_text(json.dumps({"defaultACLAccess": access}))
    settings = f"allow_anonymous true\nplugin {find_security_plugin()}\nplugin_opt_config_file {tmp_path}/security.json"
    create(tmp_path / "fleet", "building")
    with Broker(tmp_path / "strict", settings) as broker:
        unit = make_unit(
            site=corridor_site.folder, mqtt={"port": broker.port}, field={"key": tmp_path / "fleet/unit.key"}
        )
        unit.start()
        wait_until(lambda: "refuses a subscription to gaitway/door-1/badge" in unit.log)
        wait_until(lambda: "refuses the subscription for gaitway-models/building/corridor" in unit.log)


def test_two_units_with_one_name_report_it(make_unit, corridor_site):
    units = [make_unit(site=corridor_site.folder).start() for _ in range(2)]
    wait_until(lambda: any("no other unit has the same name" in unit.log for unit in units))
