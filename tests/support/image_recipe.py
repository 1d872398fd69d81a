"""The image recipe as rpi-image-gen's own engine resolves it. $RPI_IMAGE_GEN is a checkout of it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.arm import PROJECT

SOURCE = PROJECT / "firmware_config/image"
BOARDS = ("rpizero2w", "rpi3", "rpi4", "rpi5")


def builder():
    folder = Path(os.environ.get("RPI_IMAGE_GEN", PROJECT / ".tools/rpi-image-gen"))
    return folder if (folder / "bin/ig").exists() else pytest.skip("needs RPI_IMAGE_GEN")


def engine(*arguments):
    done = subprocess.run([sys.executable, builder() / "bin/ig", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Recipe:
    """What `rpi-image-gen build` knows before it fetches anything: `variables`, and `layers` in order."""

    def __init__(self, board, work):
        top = builder()
        (work / "dynamic/layer").mkdir(parents=True)
        (work / "overrides").write_text(f"IGconf_device_layer={board}\nIGconf_sys_workroot={work}\n")
        given = work / "given.env"
        engine(
            "config",
            SOURCE / "config/plumewatch.yaml",
            "--overrides",
            work / "overrides",
            "--write-to",
            given,
        )
        places = {
            "IGTOP": top,
            "IGROOT": top,
            "SRCROOT": SOURCE,
            "DYNROOT": work / "dynamic",
            "LAYER_HOOKS": top / "layer-hooks",
            "RPI_TEMPLATES": top / "templates/rpi",
        }
        lines = [engine("metadata", "--emit", top / "registry.defs"), given.read_text()]
        given.write_text("\n".join([*lines, *(f'{name}="{place}"' for name, place in places.items())]) + "\n")
        search = [work / "dynamic/layer", SOURCE / "layer", top / "layer", top / "device", top / "image"]
        engine(
            *("pipeline", "--env-in", given, "--env-out", work / "resolved.env", "--plan-out", work / "plan"),
            *("--path", ":".join([f"DYNlayer={search[0]}", *map(str, search[1:])])),
            *("--layers", "essential", board, "plumewatch-card", "plumewatch-node"),
        )
        self.variables = _expanded(work / "resolved.env")
        rows = [line.split(":") for line in (work / "plan").read_text().splitlines() if line[:1] not in "#"]
        self.files = {name: Path(static) for name, _, static, _ in rows}
        self.layers = {
            name: (yaml.safe_load(Path(resolved).read_text()) or {}).get("mmdebstrap", {})
            for name, _, _, resolved in rows
        }

    @property
    def packages(self):
        return {package for layer in self.layers.values() for package in layer.get("packages", ())}


def _expanded(file):
    """Values may name earlier ones, or hold commands, as in a shell."""
    pairs = (line.split("=", 1) for line in file.read_text().splitlines() if "=" in line)
    script = "".join(f'export {name}="{value.strip(chr(34))}"\n' for name, value in pairs) + "env -0"
    output = subprocess.check_output(["sh", "-euc", script], env={"PATH": os.environ["PATH"]}, text=True)
    return dict(pair.split("=", 1) for pair in output.split("\0") if pair)
