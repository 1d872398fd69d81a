import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.footage import difference, save_picture, texture

from plumewatch.errors import BadInput
from plumewatch.media.images import read_image
from plumewatch.media.shots import shrink_factor

FORMATS = ["jpg", "png", "bmp", "tif", "webp"]


@pytest.mark.parametrize("suffix", [*FORMATS, "JPG"])
def test_colours_are_not_swapped_whatever_the_format_or_name(tmp_path, suffix):
    path = save_picture(tmp_path / f"дым и 火 1.{suffix}")
    assert difference(read_image(path), texture()) < 12


def test_a_phone_photo_is_not_left_on_its_side(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save_picture(tmp_path / "a.png", np.rot90(texture()), exif=exif)
    assert difference(read_image(path), texture()) == 0


def test_alpha_palette_and_cmyk_give_three_channels(tmp_path):
    image = Image.fromarray(texture()[..., ::-1])
    for mode, name in [("RGBA", "a.png"), ("P", "p.png"), ("CMYK", "c.tif")]:
        image.convert(mode).save(tmp_path / name)
        assert difference(read_image(tmp_path / name), texture()) < 20


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, name, channels):
    frame = texture() if channels == 3 else np.repeat(texture()[..., :1], 3, axis=2)
    path = tmp_path / (name.replace("pgm", "ppm") if channels == 3 else name)
    cv2.imwrite(str(path), frame[..., :channels].astype(np.uint16) * 257)
    assert difference(read_image(path), frame) < 1


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_picture_cut_short_is_refused_without_decoder_noise(tmp_path, capfd, suffix):
    path = save_picture(tmp_path / f"cut.{suffix}", texture(size=(320, 240)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadInput, match=f"cut.{suffix}: .*damaged"):
        read_image(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", None, "no such"),
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"<html>", "not a picture"),
        ("a.HEIC", b"x", "HEIC is not"),
    ],
)
def test_an_unreadable_picture_names_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=f"{name}: .*{cause}"):
        read_image(tmp_path / name)


def test_libtiff_adds_no_line_of_its_own(tmp_path, capfd):
    path = save_picture(tmp_path / "a.tif", compression="tiff_lzw")
    data = path.read_bytes()
    path.write_bytes(data[:500] + b"\xff" * 400 + data[900:])
    with pytest.raises(BadInput, match="damaged"):
        read_image(path)
    assert capfd.readouterr() == ("", "")


def test_a_huge_picture_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 12000 12000 255 " + bytes(100))
    with pytest.raises(BadInput, match="megapixels"):
        read_image(tmp_path / "a.pgm")


@given(
    suffix=st.sampled_from(FORMATS),
    changes=st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=4),
)
def test_damaged_bytes_never_escape_as_another_error(tmp_path_factory, suffix, changes):
    path = save_picture(tmp_path_factory.getbasetemp() / f"fuzz.{suffix}")
    data = bytearray(path.read_bytes())
    for place, value in changes.items():
        data[place] = value
    path.write_bytes(data)
    try:
        assert read_image(path, 640).shape[2] == 3
    except BadInput as error:
        assert path.name in str(error)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_large_photo_is_shrunk_but_keeps_the_detail_asked_for(tmp_path, suffix):
    frame = read_image(save_picture(tmp_path / f"a.{suffix}", texture(size=(2000, 1500))), 640)
    assert 640 <= frame.shape[1] < 1280


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_shrinking_never_leaves_fewer_pixels_than_asked_or_none(width, height):
    factor = shrink_factor(width, height, 640)
    assert factor <= min(width, height)
    assert factor == 1 or width * height >= 640 * 480 * factor**2
