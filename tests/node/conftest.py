from functools import partial

import pytest
from support.mosquitto import mosquitto  # noqa: F401
from support.scripted import World, settings_for


@pytest.fixture
def world():
    return World()


@pytest.fixture
def heard(mosquitto):  # noqa: F811
    return mosquitto.listen()


@pytest.fixture
def settings(mosquitto, tmp_path):  # noqa: F811
    """Makes the settings of node "barn" on the test's broker."""
    return partial(settings_for, mosquitto.url, tmp_path / "state")
