"""What first boot writes, read back by the programs that it is written for."""

import subprocess

import pytest
from support.arm import unpack_debian
from support.mosquitto import program

from plumewatch.firstboot.card import read_card
from plumewatch.firstboot.system import parse_system

BARN = ["--node", "barn", "--broker", "hub", "--camera", "usb"]


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_ssh_keys_of_every_kind_arrive_whole(kind, tmp_path):
    keygen = program("ssh-keygen")
    subprocess.run([keygen, "-qt", kind, "-N", "", "-C", "Zoé's laptop", "-f", tmp_path / "id"], check=True)
    line = (tmp_path / "id.pub").read_text().strip()
    assert parse_system({"ssh_keys": [line]}).ssh_keys == [line]
    for length in range(len(kind), line.index(" Zoé") - 2):
        with pytest.raises(ValueError, match="not a whole"):
            parse_system({"ssh_keys": [line[:length]]})


@pytest.fixture(scope="module")
def network_manager():
    """Has Bookworm's nmcli check a profile and write it out again. Returns its lines."""
    root = unpack_debian("nmcli", "bookworm", "amd64", ["network-manager"])
    libraries = f"{root}/usr/lib/x86_64-linux-gnu:{root}/lib/x86_64-linux-gnu"
    nmcli = [
        root / "lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
        "--library-path",
        libraries,
        root / "usr/bin/nmcli",
    ]

    def rewrite(profile):
        command = [*nmcli, "--offline", "connection", "modify", "connection.autoconnect", "yes"]
        return set(subprocess.check_output(command, input=profile).decode().splitlines())

    return rewrite


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("options", "lines"),
    [
        (
            ["--wifi", "Old barn #2", "--wifi-password", r" a\n;b=#[c] "],
            ["ssid=Old barn #2", r"psk=\sa\\n;b=#[c] ", "key-mgmt=wpa-psk", "powersave=2"],
        ),
        (["--wifi", "12;34;", "--wifi-password", "none"], [r"ssid=12\\;34\\;"]),
        (["--wifi", "é", "--wifi-password", "ab" * 32], ["ssid=195;169;", "psk=" + "ab" * 32]),
        (
            ["--apn", "iot.example", "--apn-user", "me", "--apn-password", "p w", "--sim-pin", "0042"],
            ["type=gsm", "apn=iot.example", "username=me", "password=p w", "pin=0042"],
        ),
        (
            ["--address", "10.0.0.5/255.255.255.0", "--gateway", "10.0.0.1"],
            ["address1=10.0.0.5/24,10.0.0.1", "dns=10.0.0.1;", "method=manual"],
        ),
        (["--address", "10.0.0.5/24"], ["address1=10.0.0.5/24"]),
    ],
)
def test_network_manager_reads_what_was_meant(provision, boot, network_manager, options, lines):
    provision(boot, *BARN, "--country", "FR", *options)
    files = read_card(boot / "plumewatch").system_files
    [profile] = [content for name, content in files.items() if name.endswith(".nmconnection")]
    assert {*lines, "autoconnect-retries=0", "auth-retries=0"} <= network_manager(profile)
