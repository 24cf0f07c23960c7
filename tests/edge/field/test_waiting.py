"""A badge on the broker reaches the count of people who wait at the door."""

from datetime import UTC, datetime

import pytest

from gaitway.field.blocks import block


@pytest.mark.parametrize(("walker_seed", "badge_holder", "expected_count"), [(9, "visitor", 0), (2, "ben", 1)])
def test_badge_accounts_for_an_unnamed_person_unless_blocked(
    make_unit, broker, corridor_site, corridor_model, walker_seed, badge_holder, expected_count
):
    subscriber, unit = broker.subscribe(), make_unit(site=corridor_site.folder, model=corridor_model)
    block(unit.state, "ben")
    unit.start()
    subscriber.wait("availability", where=lambda state: state == "online")
    unit.cue(person=walker_seed, seed=100)
    assert subscriber.wait("visit")["outcome"] == "unknown"
    subscriber.publish("gaitway/door-1/badge", {"person": badge_holder, "time": datetime.now(UTC).isoformat()})
    unit.cue(person=1, seed=100)
    assert subscriber.wait("identity")["others"] == expected_count
