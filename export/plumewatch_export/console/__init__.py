"""The operator's console: one web page, which reaches nodes only through MQTT.

    broker -> uplink -> inbox -> board (live states), history and gallery (SQLite) -> routes -> static/

All of it runs on one asyncio loop. Only exports and teaching leave it, for a thread or a process.
"""
