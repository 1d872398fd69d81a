"""Settings files and broker addresses, as people write them."""

import re
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.broker import Broker
from plumewatch.errors import BadInput
from plumewatch.settings import load_settings

CAMERA = '[[cameras]]\nsource = "rtsp://admin:hunter2@10.0.0.2/a"\n'


def load(tmp_path, text, **options):
    path = tmp_path / "node.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(path, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("node = barn", "not valid TOML"),
        (CAMERA.encode("utf-16"), "not UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 1_000_001, "larger than"),
        ('node = "barn"', "cameras: missing"),
        ("version = 2\nnew_key = 1\n" + CAMERA, "needs a newer Plumewatch"),
        (CAMERA.replace("source", "sorce"), "cameras[1].sorce: unknown key"),
        (CAMERA.replace("[[cameras]]", "[cameras]"), "[[cameras]]"),
        (CAMERA + "sensitivity = 70", "cameras[1].sensitivity"),
        (CAMERA + "heading = 90", "field_of_view"),
        (CAMERA + "ignore.flame = []", "'smoke' or 'fire'"),
        (CAMERA + 'name = "update"', "choose another name"),
        (CAMERA + CAMERA, "two cameras are named"),
        ('node = "barn/#"\n' + CAMERA, "not a usable name"),
        ('[broker]\nurl = "mqtt://me:hunter2/x@host"\n' + CAMERA, "bad broker address"),
        ('[broker]\nurl = "http://me:hunter2@host"\n' + CAMERA, "bad broker address"),
        ('[recovery]\ncommand = "reset hunter2"\n' + CAMERA, "recovery.command"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_bad_file_gives_one_line_with_file_and_cause_and_no_secret(tmp_path, text, cause):
    with pytest.raises(BadInput) as caught:
        load(tmp_path, text)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(str(tmp_path / "node.toml"))
    assert cause in line
    assert "hunter2" not in line


def test_file_saved_on_windows_reads_the_same(tmp_path):
    text = 'node = "barn"\n' + CAMERA
    assert load(tmp_path, "\ufeff" + text.replace("\n", "\r\n")) == load(tmp_path, text)


def test_paths_start_at_the_file_and_secrets_stay_out_of_repr(tmp_path):
    (tmp_path / "password").write_text("hunter2\r\n")
    (tmp_path / "clip.mp4").touch()
    text = 'state_dir = "state"\n[broker]\nusername = "me"\npassword_file = "password"\n'
    settings = load(tmp_path, text + CAMERA + '[[cameras]]\nname = "b"\nsource = "clip.mp4"')
    assert (settings.state_folder, settings.cameras[1].source) == (
        tmp_path / "state",
        str(tmp_path / "clip.mp4"),
    )
    assert settings.broker.resolve() == Broker("localhost", username="me", password="hunter2")
    assert "hunter2" not in repr(settings) + repr(settings.broker.resolve())


def test_options_outrank_the_file_and_its_password_goes_to_no_other_broker(tmp_path):
    text = '[broker]\nusername = "me"\npassword = "hunter2"\n' + CAMERA + "sensitivity = 0.7"
    settings = load(tmp_path, text, source="usb", broker="elsewhere:1884", node="shed")
    assert (settings.node, settings.cameras[0].source, settings.cameras[0].sensitivity) == (
        "shed",
        "usb",
        0.7,
    )
    assert settings.broker.resolve() == Broker("elsewhere", 1884)


def test_certificates_are_not_ignored_on_a_plain_connection():
    with pytest.raises(BadInput, match="mqtts://"):
        Broker.parse("mqtt://host?ca_file=ca.pem")


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_login_survives_the_address(user, password):
    broker = Broker.parse(f"MQTTS://{quote(user, safe='')}:{quote(password, safe='')}@[::1]/")
    assert (broker.username, broker.password, str(broker)) == (user, password, "mqtts://[::1]:8883")


@pytest.mark.parametrize("page", ["settings.md", "home-assistant.md", "reliability.md"])
def test_examples_in_the_docs_load(tmp_path, page):
    examples = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.S)
    assert examples
    for example in examples:
        assert load(tmp_path, example if "[[cameras]]" in example else example + CAMERA).cameras
