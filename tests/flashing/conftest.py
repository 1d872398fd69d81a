import subprocess

import pytest
from click.testing import CliRunner
from support.mosquitto import mosquitto, program  # noqa: F401

from plumewatch.cli import main


@pytest.fixture
def boot(tmp_path):
    """A mounted boot partition."""
    (tmp_path / "boot").mkdir()
    (tmp_path / "boot/cmdline.txt").touch()
    return tmp_path / "boot"


@pytest.fixture(scope="session")
def provision():
    """Runs the command. With `fails`, returns its one line of complaint."""

    def provision(*arguments, fails=False):
        result = CliRunner().invoke(main, ["provision", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == fails, result.output
        if fails:
            assert result.output.splitlines()[-1].startswith("Error: ")
        return result.output

    return provision


@pytest.fixture(scope="session")
def ssh_key(tmp_path_factory):
    """The secret half; the public one has .pub after it."""
    key = tmp_path_factory.mktemp("ssh") / "id"
    subprocess.run([program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", key], check=True)
    return key
