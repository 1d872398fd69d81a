"""TLS, client certificates and old brokers."""

import subprocess
from dataclasses import replace

import pytest
from support.mosquitto import Listener, Mosquitto, free_port, program
from support.scripted import running, settings_for

from plumewatch.broker import Broker
from plumewatch.connection import Connection, Refused
from plumewatch.errors import BadInput, PlumewatchError, Unreachable
from plumewatch_export.demo.broker import embedded_broker


def certify(folder, name, *more):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = [program("openssl"), "req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", *more]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A broker that wants a client certificate, with an address that has everything right."""
    folder = tmp_path_factory.mktemp("tls")
    for authority in ("ca", "stranger"):
        certify(folder, authority, "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify(folder, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify(folder, "barn", *signed)
    lines = f"cafile {folder}/ca.pem\ncertfile {folder}/server.pem\nkeyfile {folder}/server.key"
    with Mosquitto(folder, lines + "\nrequire_certificate true") as broker:
        files = f"ca_file={folder}/ca.pem&cert_file={folder}/barn.pem&key_file={folder}/barn.key"
        yield f"mqtts://127.0.0.1:{broker.port}?{files}"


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
