"""`plumewatch provision`, for one node and for a fleet's table."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.broker import PASSWORD_VARIABLE, Broker
from plumewatch.firstboot.card import read_card
from plumewatch.settings import load_settings
from plumewatch.updates.trust import key_text
from plumewatch_export.provisioning.cards import make_card
from plumewatch_export.provisioning.plan import Plan

BARN = ["--node", "barn", "--broker", "mqtt://hub.example", "--camera", "picamera"]
WIFI = ["--wifi", "Ferme", "--country", "fr"]
KEY = key_text(bytes(range(32)))
FLEET = """node,camera,source,wifi,wifi_password,apn,sim_pin,latitude,longitude
ridge,north,picamera,,,iot.example,0042,43.512,5.447
ridge,south,rtsp://admin:hunter22@10.0.0.9/2,,,,,,
barn,,usb,Ferme été,"hay, straw",,,,
"""
COMMON = ["--broker", "mqtts://hub.example", "--country", "FR"]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def toml(path):
    return tomllib.loads(path.read_text())


@pytest.fixture
def fleet(provision, tmp_path):
    def fleet(text, *more, to="cards", fails=False):
        (tmp_path / "fleet.csv").write_bytes(text.encode())
        return provision(tmp_path / to, "--fleet", tmp_path / "fleet.csv", *COMMON, *more, fails=fails)

    return fleet


def test_card_holds_all_that_was_given(provision, boot, tmp_path, ssh_key):
    (tmp_path / "signing.pub").write_text(KEY)
    output = provision(
        *(boot, *BARN, "--camera", "yard=rtsp://u:camera-secret@10.0.0.9/s?a=b", *WIFI),
        *("--wifi-password", "wifi-secret", "--broker-user", "me", "--broker-password", "broker-secret"),
        *("--apn", "iot.example", "--trust", tmp_path / "signing.pub", "--ssh-key", f"{ssh_key}.pub"),
    )
    settings = load_settings(boot / "plumewatch/plumewatch.toml")
    assert (settings.node, settings.trust) == ("barn", [KEY])
    assert settings.broker.resolve() == Broker("hub.example", 1883, False, "me", "broker-secret")
    assert [(camera.name, camera.source[-5:]) for camera in settings.cameras] == [
        ("camera", "amera"),
        ("yard", "s?a=b"),
    ]
    assert settings.recovery.command
    system = read_card(boot / "plumewatch").system_files
    assert system["country"] == b"FR\n"
    assert system["authorized_keys"] == ssh_key.with_suffix(".pub").read_bytes()
    assert "secret" not in output
    assert "use mqtts://" in output
    assert not any(path.stat().st_mode & 0o077 for path in (boot / "plumewatch").iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([*WIFI, "--wifi-password", "secret"], "8 to 63"),
        (WIFI, "none for an open network"),
        (["--wifi", "Ferme", "--wifi-password", "long secret"], "country"),
        (["--wifi", "é" * 17, "--wifi-password", "long secret", "--country", "FR"], "32 bytes"),
        (["--apn", "iot\n[connection]"], "apn"),
        (["--apn", "iot", "--sim-pin", "42"], "leading 0"),
        (["--address", "10.0.0.5"], "10.0.0.5/24"),
        (["--address", "10.0.0.5/24", "--gateway", "10.0.1.1"], "gateway"),
        (["--camera", "two=picam"], "camera two"),
        (["--camera", "two=rtsp//u:secret@host"], "camera two"),
        (["--camera", "usb"], "two cameras are named"),
        (["--node", "../barn"], "not a usable name"),
        (["--broker", "mqtt://u:secret/@host"], "bad broker address"),
        (["--broker-user", "me"], "no password"),
        (["--broker", "mqtts://hub", "--ca-file", __file__], "ca.pem: not a usable CA"),
        (["--trust", "absent.pub"], "absent.pub"),
        (["--ssh-key", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDx3"], "not a whole"),
        (["--profile", __file__], "not a NetworkManager profile"),
    ],
)
def test_mistake_is_named_and_nothing_is_written(provision, boot, options, cause):
    output = provision(boot, *BARN, *options, fails=True)
    assert cause in output and "secret" not in output and output.count("\n") == 1
    assert list(contents(boot)) == ["cmdline.txt"]


def test_secret_ssh_key_never_reaches_a_card(provision, boot, ssh_key):
    assert "ends in .pub" in provision(boot, *BARN, "--ssh-key", ssh_key, fails=True)


def test_operators_own_password_never_reaches_a_card(provision, boot, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "publisher-secret")
    provision(boot, *BARN)
    assert b"secret" not in b"".join(contents(boot).values())


def test_unmounted_card_is_not_mistaken_for_a_folder(provision, tmp_path):
    assert "mounted" in provision(tmp_path / "bootfs", *BARN, fails=True)


def test_second_run_leaves_nothing_of_the_first(provision, boot, tmp_path):
    (tmp_path / "vpn.nmconnection").write_text("[connection]\ntype=wireguard\n")
    provision(boot, *BARN, "--profile", tmp_path / "vpn.nmconnection")
    (boot / "plumewatch-error.txt").touch()
    provision(boot, *BARN)
    assert sorted(contents(boot)) == ["cmdline.txt", "plumewatch/plumewatch.toml", "plumewatch/system.toml"]


def test_folder_that_only_shares_the_name_is_not_erased(provision, tmp_path):
    (tmp_path / "plumewatch").mkdir()
    (tmp_path / "plumewatch/README.md").write_text("mine")
    assert "README.md" in provision(tmp_path, *BARN, fails=True)
    assert contents(tmp_path) == {"plumewatch/README.md": b"mine"}


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_password_stays_text_in_the_settings(password):
    card = make_card(Plan("barn", {}, [{"source": "usb"}]), Broker("hub", username="u", password=password))
    assert tomllib.loads(card["plumewatch.toml"].decode())["broker"]["password"] == password


def test_fleet_gives_each_node_its_rows(fleet, tmp_path):
    fleet(FLEET)
    ridge, barn = (tmp_path / "cards" / node / "plumewatch" for node in ("ridge", "barn"))
    cameras = load_settings(ridge / "plumewatch.toml").cameras
    assert [(camera.name, camera.latitude) for camera in cameras] == [("north", 43.512), ("south", None)]
    assert toml(ridge / "system.toml") == {"version": 1, "cellular": {"apn": "iot.example", "pin": "0042"}}
    assert toml(barn / "system.toml")["wifi"] == {
        "ssid": "Ferme été",
        "password": "hay, straw",
        "country": "FR",
    }


def test_spreadsheets_way_of_saving_changes_nothing(fleet, tmp_path):
    fleet(FLEET, to="clean")
    saved = (
        "\ufeffOur towers;;;\r\n\r\n"
        "Node ;Camera;Source;Wi-Fi SSID;Wi-Fi password;APN;SIM PIN;Lat;Lon;Owner;\r\n"
        "ridge;north;picamera;;;iot.example;0042;43,512;5,447;Commune;\r\n;;;;;;;;;;\r\n"
        "barn;;usb;Ferme été;hay, straw\r\nridge;south;rtsp://admin:hunter22@10.0.0.9/2;;;iot.example\r\n"
    )
    assert "not used: owner" in fleet(saved, to="saved")
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"hay, straw"', "1.23457E+11", "line 4: the spreadsheet took wifi_password"),
        ('"hay, straw"', "#NAME?", "line 4: the spreadsheet took wifi_password"),
        ("Ferme été", "Ferme\xa0été", "no-break space"),
        ("0042", "42", "line 2, node ridge: cellular.pin"),
        ("ridge,south", "Ridge,south", "line 3: Ridge and ridge differ"),
        ("ridge,south", ",south", "line 3: node is empty"),
        ("ridge,south", "ridge,north", "two cameras are named"),
        ("/2,,,,", "/2,,,other,", "line 3: apn differs"),
        ("sim_pin", "sim_pim", "name it sim_pin"),
        ("barn,,usb", "barn,,", "line 4, node barn: no camera"),
        ("wifi,", "wifi_note,", "wifi_password is given, but not wifi"),
    ],
)
def test_one_bad_row_stops_the_whole_fleet(fleet, tmp_path, old, new, cause):
    output = fleet(FLEET.replace(old, new), "--mosquitto", tmp_path / "broker", fails=True)
    assert cause in output and "hunter22" not in output
    assert list(contents(tmp_path)) == ["fleet.csv"]


def test_card_never_gets_another_nodes_secrets(fleet, boot, tmp_path):
    assert "--node" in fleet(FLEET, to="boot", fails=True)
    assert "node's card" in fleet(FLEET, "--node", "barn", "--mosquitto", boot / "m", to="boot", fails=True)
    fleet(FLEET, "--node", "barn", "--mosquitto", tmp_path / "broker", to="boot")
    passwords = json.loads((tmp_path / "broker/logins.json").read_text())["passwords"]
    card = b"".join(contents(boot).values()).decode()
    assert [user for user, password in passwords.items() if password in card] == ["barn"]
    assert "ridge" in passwords and "hunter22" not in card


def test_files_in_a_table_are_found_beside_it(fleet, tmp_path):
    (tmp_path / "signing.pub").write_text(KEY)
    spare = key_text(bytes(32))
    fleet(f"node,trust,heading,fov\nridge,signing.pub; {spare},10,66\n", "--camera", "picamera")
    settings = load_settings(tmp_path / "cards/ridge/plumewatch/plumewatch.toml")
    assert settings.trust == [KEY, spare]
    assert (settings.cameras[0].source, settings.cameras[0].heading) == ("picamera", 10)
