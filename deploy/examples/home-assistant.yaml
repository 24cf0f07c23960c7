# An automation for Home Assistant's automations.yaml: it acts on a name that is fresh, from someone who is alone.
#
# It listens to the topic, not to the discovered entity. An entity that returns from "unavailable" fires state
# triggers with its last value, which would repeat an old name.
#
# Gait is one factor. Use it alone only for things such as lights; for a lock, ask for a badge as well.
- id: gaitway_door_1
  alias: Someone is recognised at door-1
  mode: queued
  triggers:
    - trigger: mqtt
      topic: gaitway/door-1/identity
  conditions:
    - alias: The name has not expired, and is not from the future
      condition: template
      value_template: >-
        {{ as_timestamp(trigger.payload_json.time) - 0.25 <= as_timestamp(utcnow())
           < as_timestamp(trigger.payload_json.expires) }}
    - alias: Nobody else is in the zone
      condition: template
      value_template: "{{ trigger.payload_json.others == 0 }}"
  actions:
    - event: gaitway_recognised
      event_data:
        unit: "{{ trigger.payload_json.unit }}"
        person: "{{ trigger.payload_json.person }}"
