"""Needs $HOME_ASSISTANT_PYTHON: see docs/home-assistant.md."""

import pytest
from node.test_integrations import home_assistant
from support.mosquitto import mosquitto, wait_until  # noqa: F401
from support.updating import BrokerNode, release

from plumewatch.node.discovery import discovery
from plumewatch.topics import NodeTopics
from plumewatch_export.releases.fleet import Fleet

ENTITY = "update.ridge_model"


@pytest.mark.heavy
def test_update_entity_offers_and_installs_only_a_staged_model(mosquitto, tmp_path):  # noqa: F811
    def shows(state, installed):
        template = f"{{{{ states('{ENTITY}') }}}} {{{{ state_attr('{ENTITY}', 'installed_version') }}}}"
        wait_until(lambda: (text := hass("render", template)).startswith(state) and installed in text, state)

    mosquitto.listen().publish(
        NodeTopics("ridge").discovery(), discovery("ridge", ["north"], "1"), retain=True
    )
    with (
        home_assistant(tmp_path / "hass", mosquitto.port) as hass,
        BrokerNode(tmp_path / "node", mosquitto.broker) as node,
        Fleet(mosquitto.broker) as fleet,
    ):
        shows("off", "(shipped)")
        fleet.send(release("new", 1), "ridge", stage=True)
        shows("on", "(shipped)")
        hass("call", "update.install", {"entity_id": ENTITY})
        shows("off", "new (sequence 1)")
        assert node.watch().model.version == "new"
        assert not [text for text in hass("complaints") if "mqtt" in text]
