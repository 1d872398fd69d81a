from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.cameras import parse_source
from plumewatch.errors import BadInput


@pytest.mark.parametrize(
    ("text", "kind", "shown"),
    [
        ("picamera", "picamera", "picamera:0"),
        (" PiCamera:1\n", "picamera", "picamera:1"),
        ("1", "usb", "/dev/video1"),
        ("usb:2", "usb", "/dev/video2"),
        ("/dev/v4l/by-id/usb-046d-video-index0", "usb", "/dev/v4l/by-id/usb-046d-video-index0"),
        ("RTSP://admin:p@ss#1@camera.local:554/live", "rtsp", "rtsp://camera.local:554"),
        ("rtsps://[fd00::5]:7441/token?enableSrtp", "rtsp", "rtsps://[fd00::5]:7441"),
        ("http://camera/api.cgi?user=admin&password=secret", "http", "http://camera"),
        ("clips/Сарай 2.MP4", "file", "clips/Сарай 2.MP4"),
    ],
)
def test_each_form_is_recognised_and_shown_without_secrets(text, kind, shown):
    source = parse_source(text)
    assert (source.kind, str(source)) == (kind, shown)


@given(st.text(st.characters(codec="utf-8"), max_size=20))
def test_any_password_survives_when_escaped(password):
    source = parse_source(f"rtsp://admin:{quote(password, safe='')}@camera/live")
    assert source.password == password
    assert parse_source(source.secret_url()) == source


@given(
    st.sampled_from(
        [
            "rtsp://admin:{}@camera/live",
            "rtsp:/admin:{}@camera",
            "admin:{}@camera/live",
            "rtps://admin:{}@camera",
            "rtsp://admin:{}",
            "http://camera/snap?password={}",
            "camera/snap?password={}",
        ]
    ),
    *[st.text("@:/?#%[] 1a", max_size=3)] * 2,
)
def test_no_mistyped_address_shows_its_password(form, before, after):
    try:
        source = parse_source(form.format(f"{before}SECRET{after}"))
        shown = f"{source} {source!r}"
    except BadInput as error:
        shown = str(error)
    assert "SECRET" not in shown


@pytest.mark.parametrize("text", ["", "rtsp://", "rtsp://camera:99999", "ftp://camera", "a\nb", "x" * 5000])
def test_nonsense_is_refused(text):
    with pytest.raises(BadInput):
        parse_source(text)


def test_a_file_whose_name_looks_like_an_address_is_still_a_file(tmp_path):
    (tmp_path / "camera=1.mp4").touch()
    assert parse_source(str(tmp_path / "camera=1.mp4")).kind == "file"
