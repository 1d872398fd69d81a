"""TLS, client certificates and old brokers."""

from dataclasses import replace

import pytest
from support.mosquitto import Listener, free_port, tls_mosquitto
from support.scripted import running, settings_for

from plumewatch.broker import Broker
from plumewatch.connection import Connection, Refused
from plumewatch.errors import BadInput, PlumewatchError, Unreachable
from plumewatch_export.demo.broker import embedded_broker


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    with tls_mosquitto(tmp_path_factory.mktemp("tls")) as url:
        yield url


def delivers_an_alarm(url, state, world):
    heard = Listener(Broker.parse(url), ["plumewatch/#"])
    world.burning.add("fire")
    with running(settings_for(url, state), world):
        heard.wait("plumewatch/barn/yard/snapshot")
    heard.link.stop()
    return heard.json("plumewatch/barn/yard/event")[0]["event"] == "started"


def test_alarm_arrives_over_tls_with_a_client_certificate(tls, tmp_path, world):
    assert delivers_an_alarm(tls, tmp_path, world)


def test_alarm_arrives_through_a_broker_that_refuses_mqtt_5(tmp_path, world):
    with embedded_broker() as broker:
        with Connection(broker) as connection:
            assert connection.protocol == "3.1.1"
        assert delivers_an_alarm(str(broker), tmp_path, world)


def test_wrong_authority_host_name_or_certificate_is_refused(tls):
    broker = Broker.parse(tls)
    for wrong in (
        {"ca_file": broker.ca_file.with_stem("stranger")},
        {"ca_file": None},
        {"host": "localhost"},
    ):
        with pytest.raises(Refused, match="not trusted"):
            Connection(replace(broker, **wrong))
    with pytest.raises(PlumewatchError):
        Connection(replace(broker, cert_file=None, key_file=None))
    with pytest.raises(BadInput, match=r"ca\.key"):
        Connection(replace(broker, key_file=broker.key_file.with_stem("ca")))


def test_absent_broker_is_named():
    with pytest.raises(Unreachable, match=r"mqtt://127\.0\.0\.1:\d+: Connection refused"):
        Connection(Broker("127.0.0.1", free_port()))
