"""How a unit describes itself to Home Assistant."""

import hashlib
import re
from importlib.metadata import version
from typing import Any

import msgspec

from gaitway.events import AVAILABILITY, HEALTH, IDENTITY, PRESENCE, UNIDENTIFIED, Topic


def status_topic(prefix: str) -> str:
    return f"{prefix}/status"


def object_id(unit: str) -> str:
    """Discovery topics allow few characters; the digest keeps two names that differ only in the others apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", unit)
    return plain if plain == unit else f"{plain}_{hashlib.sha256(unit.encode()).hexdigest()[:8]}"


def announcement(prefix: str, unit: str) -> tuple[str, bytes]:
    device, release = f"gaitway_{object_id(unit)}", version("gaitway")

    def entity(platform: str, name: str, topic: Topic, template: str, **more: Any) -> dict[str, Any]:
        state = {"state_topic": topic.of(unit), "value_template": f"{{{{ {template} }}}}"}
        return {"platform": platform, "name": name, **state, **more}

    def live(name: str, topic: Topic, *attributes: str) -> dict[str, Any]:
        # Event types are fixed, so the person is an attribute.
        fields = "".join(f", '{key}': value_json.{key}" for key in ("visit", "time", "others", *attributes))
        template = f"{{'event_type': '{topic.name}'{fields}}} | to_json"
        return entity("event", name, topic, template, event_types=[topic.name], **while_online)

    def diagnostic(name: str, key: str, **more: Any) -> dict[str, Any]:
        return entity("sensor", name, HEALTH, f"value_json.{key}", entity_category="diagnostic", **more)

    while_online = {"availability_topic": AVAILABILITY.of(unit)}
    components = {
        "identity": live("Identity", IDENTITY, "person", "confidence", "expires"),
        "unidentified": live("Unidentified", UNIDENTIFIED, "outcome", "reason"),
        "occupancy": entity(
            "binary_sensor",
            "Occupancy",
            PRESENCE,
            "'ON' if value_json.count else 'OFF'",
            device_class="occupancy",
            **while_online,
        ),
        "people": entity("sensor", "People", PRESENCE, "value_json.count", state_class="measurement", **while_online),
        "problem": entity(
            "binary_sensor",
            "Problem",
            HEALTH,
            "'ON' if value_json.problems else 'OFF'",
            device_class="problem",
            entity_category="diagnostic",
            json_attributes_topic=HEALTH.of(unit),
            json_attributes_template="{{ value_json.problems | to_json }}",
        ),
        "fps": diagnostic("Frame rate", "fps", unit_of_measurement="fps", **while_online),
        "unknown_run": diagnostic("Unknown visits in a row", "unknown_run"),
        "model": diagnostic("Model", "model"),
    }
    payload = {
        "device": {"identifiers": [device], "name": unit, "model": "gaitway", "sw_version": release},
        "origin": {"name": "gaitway", "sw_version": release},
        "components": {key: parts | {"unique_id": f"{device}_{key}"} for key, parts in components.items()},
    }
    return f"{prefix}/device/gaitway/{object_id(unit)}/config", msgspec.json.encode(payload)
