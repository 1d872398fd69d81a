import pytest
from click.testing import CliRunner
from support.mosquitto import free_port
from support.updating import KEY, SPARE_KEY, STRANGE_KEY, adaptation, public, release

from plumewatch import BadInput
from plumewatch.cli import main
from plumewatch.model import SHIPPED_MODEL
from plumewatch.updates.trust import read_key, read_keys
from plumewatch_export.releases.signing import Release


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def error_of(*arguments):
    result = run(*arguments)
    assert result.exit_code == 1
    [line] = result.output.splitlines()
    return line


@pytest.fixture
def keys(tmp_path):
    assert run("keygen", tmp_path / "my keys").exit_code == 0
    return tmp_path / "my keys"


def test_secret_key_is_private_and_never_overwritten(keys):
    secret = (keys / "signing.key").read_bytes()
    assert (keys / "signing.key").stat().st_mode & 0o077 == 0
    assert "exists" in error_of("keygen", keys)
    assert "other than the key" in error_of(
        "model", "sign", "--key", keys / "signing.key", "--sequence", 1, "--out", keys / "signing.key"
    )
    assert (keys / "signing.key").read_bytes() == secret


def test_public_key_reads_the_same_as_text_and_as_windows_saves_it(keys):
    line = (keys / "signing.pub").read_text()
    (keys / "saved.pub").write_text(f"\r\n{line.strip()} \r\n", encoding="utf-8-sig")
    assert len(read_keys([line, keys / "signing.pub", keys / "saved.pub"])) == 1


def test_mixed_up_keys_are_explained_and_the_secret_is_not_shown(keys):
    secret = (keys / "signing.key").read_text()
    for given in (keys / "signing.key", secret):
        with pytest.raises(BadInput, match="this is the secret key") as caught:
            read_key(given)
        assert secret.splitlines()[1] not in str(caught.value)
    assert "signing.pub: not a secret key" in error_of(
        "model", "sign", "--key", keys / "signing.pub", "--sequence", 1, "--out", keys / "out"
    )


def test_third_key_is_refused():
    with pytest.raises(BadInput, match="at most 2"):
        read_keys(map(public, [KEY, SPARE_KEY, STRANGE_KEY]))


def test_sign_takes_the_shipped_model_or_an_adaptation_but_nothing_else(keys):
    sign = ["model", "sign", "--key", keys / "signing.key", "--sequence", 3, "--out", out := keys / "out"]
    assert run(*sign).exit_code == 0
    signed = Release.from_bytes(out.read_bytes())
    assert b"".join(signed.pieces[1:]) == SHIPPED_MODEL.read_bytes()
    assert signed.seal.signer == read_key(keys / "signing.pub")
    assert "signed already" in error_of(*sign, out)
    assert "signing.pub: not a model bundle" in error_of(*sign, keys / "signing.pub")
    assert "No such file" in error_of(*sign, keys / "missing")
    (keys / "overlay").write_bytes(b"".join(adaptation(b"".join(signed.pieces[1:]), 1).pieces[1:]))
    assert "adaptation for ridge/north" in run(*sign, keys / "overlay").output


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: b"", "not signed"),
        (lambda data: SHIPPED_MODEL.read_bytes(), "not signed"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\n", "altered after signing"),
        (lambda data: data[:-200] + bytes(100) + data[-100:], "altered after signing"),
        (lambda data: data.replace(b'"sequence":1', b'"sequence":2'), "altered after signing"),
        (lambda data: data + bytes(9 * 2**20), "oversized"),
        (lambda data: data, "Connection refused"),
    ],
)
def test_publish_names_what_is_wrong_with_a_file_before_it_needs_a_broker(tmp_path, damage, reason):
    (tmp_path / "release").write_bytes(damage(release("new", 1).to_bytes()))
    broker = f"mqtt://127.0.0.1:{free_port()}"
    assert reason in error_of("model", "publish", tmp_path / "release", "--broker", broker, "--node", "a")
