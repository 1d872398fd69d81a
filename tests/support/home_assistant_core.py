"""Runs Home Assistant's real core, in its own Python, and answers JSON lines on standard input.

Usage: python home_assistant_core.py FOLDER BROKER_PORT AUTOMATION
"""

import asyncio
import json
import logging
import socket
import sys
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType

import yaml
from homeassistant import auth, bootstrap, config_entries, core, loader, setup
from homeassistant.helpers.template import Template

folder, port, automation = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
notices, complaints = [], []


class Complaints(logging.Handler):
    def emit(self, record):
        complaints.append(f"{record.name}: {record.getMessage()}")


async def start():
    folder.mkdir(exist_ok=True)
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        web = {"server_host": ["127.0.0.1"], "server_port": probe.getsockname()[1]}
    for component in ("homeassistant", "http"):
        assert await setup.async_setup_component(hass, component, {"http": web})
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="test",
        version=2,
        minor_version=1,
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
        options={},
        source="user",
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    hass.services.async_register("notify", "notify", lambda call: notices.append(dict(call.data)))
    rules = {"automation": [yaml.safe_load(automation.read_text())]}
    assert await setup.async_setup_component(hass, "automation", rules)
    return hass


async def answer(hass, request):
    match request:
        case ["states"]:
            return {state.entity_id: state.state for state in hass.states.async_all()}
        case ["call", service, data]:
            await hass.services.async_call(*service.split("."), data, blocking=True)
        case ["render", text]:
            return Template(text, hass).async_render()
        case ["age", entity, seconds]:
            hass.states.get(entity).last_changed -= timedelta(seconds=seconds)
        case ["notices"]:
            return notices
        case ["complaints"]:
            return complaints
    return None


async def main():
    logging.getLogger().addHandler(Complaints(logging.WARNING))
    hass = await start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await answer(hass, json.loads(line))), flush=True)
    await hass.async_stop()


asyncio.run(main())
