# Tells your phone about every node's alarms, drills and faults, and about a node that falls silent.
# Paste it into Settings > Automations > Create automation > Edit in YAML.
alias: Plumewatch notifications
description: Alarms, drills, faults and silent nodes
mode: parallel
max: 100
variables:
  # notify.notify is the first notifier that Home Assistant finds. To choose, use notify.mobile_app_<its name>.
  phone: notify.notify
triggers:
  - trigger: mqtt
    id: alarm
    topic: plumewatch/+/+/event
    value_template: "{{ 'tell' if value_json.notify else '' }}"
    payload: tell
  - trigger: mqtt
    id: fault
    topic: plumewatch/+/+/fault/reason
    value_template: "{{ 'tell' if value not in ('none', '') else '' }}"
    payload: tell
  - trigger: time_pattern
    id: silence
    minutes: /1
actions:
  - choose:
      - conditions:
          - condition: trigger
            id: alarm
        sequence:
          - variables:
              alarm: "{{ trigger.payload_json }}"
          - action: "{{ phone }}"
            data:
              title: >-
                {{ 'DRILL: ' if alarm.drill }}{{ 'Earlier: ' if alarm.late and not alarm.open -}}
                {{ alarm.kind | capitalize }}{{ ' still' if alarm.reminder }} at {{ alarm.node }}
              message: >-
                Camera {{ alarm.camera }}
                {%- if alarm.bearing is number %}, bearing {{ alarm.bearing | round | int }}°{% endif %}
                {%- if alarm.time_trusted %}, {{ (alarm.time | as_datetime | as_local).strftime('%d %b %H:%M') }}
                {%- elif alarm.late %}, time unknown{% endif %}.
              data:
                tag: "plumewatch-{{ alarm.id }}"
                image: >-
                  /api/image_proxy/image.{{ ('plumewatch_' ~ alarm.node ~ '_' ~ alarm.camera ~ '_snapshot') | slugify }}
                # Android: deliver at once, and on the alarm channel. iOS: break through Focus.
                ttl: 0
                priority: high
                channel: alarm_stream
                push:
                  interruption-level: critical
      - conditions:
          - condition: trigger
            id: fault
        sequence:
          - action: "{{ phone }}"
            data:
              title: "{{ trigger.topic.split('/')[1] }} cannot see"
              message: "Camera {{ trigger.topic.split('/')[2] }}: {{ trigger.payload }}."
              data:
                tag: "{{ trigger.topic | slugify }}"
                alert_once: true
      - conditions:
          - condition: trigger
            id: silence
        sequence:
          # A contact sensor becomes unavailable after 12 minutes without a status; 3 more make 15.
          - repeat:
              for_each: >-
                {{ states.binary_sensor
                   | selectattr('entity_id', 'match', 'binary_sensor.plumewatch_.+_contact$')
                   | selectattr('state', 'eq', 'unavailable')
                   | selectattr('last_changed', 'le', trigger.now - timedelta(minutes=3))
                   | selectattr('last_changed', 'gt', trigger.now - timedelta(minutes=4, seconds=1))
                   | map(attribute='entity_id') | list }}
              sequence:
                - action: "{{ phone }}"
                  data:
                    title: "{{ device_attr(repeat.item, 'name') }} is silent"
                    message: Nothing heard for 15 minutes. Its cameras raise no alarm until it is back.
                    data:
                      tag: "{{ repeat.item }}"
