# For a node named "barn" with one camera named "camera": replace plumewatch_barn and _camera_ with yours.
# Paste it into a new dashboard's raw configuration editor. The first card lists every node by itself.
title: Plumewatch
views:
  - title: Plumewatch
    icon: mdi:smoke-detector-variant
    cards:
      - type: markdown
        title: Needs attention
        content: |-
          {% set ours = states.binary_sensor | selectattr('entity_id', 'match', 'binary_sensor.plumewatch_') | list -%}
          {% set raised = ours | rejectattr('entity_id', 'search', '_contact$') | selectattr('state', 'eq', 'on') | list -%}
          {% set blind = ours | selectattr('entity_id', 'search', '_(smoke|fire)$') | selectattr('state', 'in', ['unavailable', 'unknown']) | list -%}
          {% for sensor in raised %}- **{{ sensor.name }}**: {{ 'needs a look' if sensor.attributes.device_class == 'problem' else 'ALARM' }}
          {% endfor %}{% for sensor in blind %}- {{ sensor.name }}: not being watched
          {% endfor %}{{ 'No node has been found.' if not ours else 'All clear.' if not raised and not blind }}
      - type: picture-entity
        entity: image.plumewatch_barn_camera_snapshot
        show_state: false
      - type: entities
        title: Camera
        show_header_toggle: false
        entities:
          - binary_sensor.plumewatch_barn_camera_smoke
          - binary_sensor.plumewatch_barn_camera_fire
          - sensor.plumewatch_barn_camera_sight
          - sensor.plumewatch_barn_camera_last_alarm
          - switch.plumewatch_barn_camera_snooze
          - number.plumewatch_barn_camera_sensitivity
          - button.plumewatch_barn_camera_take_snapshot
          - button.plumewatch_barn_camera_drill
          - sensor.plumewatch_barn_camera_drill_result
      - type: history-graph
        title: Last day
        hours_to_show: 24
        entities:
          - binary_sensor.plumewatch_barn_camera_smoke
          - binary_sensor.plumewatch_barn_camera_fire
          - binary_sensor.plumewatch_barn_camera_fault
      - type: entities
        title: Node
        entities:
          - binary_sensor.plumewatch_barn_contact
          - sensor.plumewatch_barn_camera_frame_rate
          - sensor.plumewatch_barn_temperature
          - binary_sensor.plumewatch_barn_throttled
          - sensor.plumewatch_barn_queue
          - sensor.plumewatch_barn_data
          - sensor.plumewatch_barn_disk
