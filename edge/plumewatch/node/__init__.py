"""The running node: cameras in, alarms out over MQTT, and nothing lost on the way."""
