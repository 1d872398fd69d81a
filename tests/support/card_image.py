"""The recipe built with Debian's packages and kernel in place of Raspberry Pi's, and booted in QEMU.

The hooks, the installer, the partitions, the units and the first boot are the real ones. The firmware, the
kernel, picamera2 and every device are not.
"""

import os
import shlex
import subprocess
from contextlib import contextmanager

from support.arm import NICE, debian_root, inside, run_with_arm
from support.image_recipe import builder
from support.mosquitto import free_port, program

BROKER = "mqtt://10.0.2.100"
"""The guest's address for the test's broker. It can reach nothing else."""
_BOOT_AT = "@@8M"
_FROM_RASPBERRY_PI = {
    *("linux-image-rpi-v8", "raspi-firmware", "rpi-eeprom", "firmware-brcm80211", "bluez-firmware"),
    *("python3-picamera2", "raspberrypi-archive-keyring"),
}


def _must(command):
    status, output = run_with_arm(command)
    assert status == 0, output[-4000:]


def _exports(recipe):
    variables = recipe.variables | {
        "PATH": f"{builder()}/bin:/usr/sbin:/usr/bin",
        "BDEBSTRAP_HOOKS": "/usr/share/bdebstrap/hooks",
    }
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def build_system(recipe, root):
    """Install the recipe's packages and run its layers' hooks, as bdebstrap does."""
    packages = sorted(recipe.packages - _FROM_RASPBERRY_PI | {"linux-image-cloud-arm64"})
    subprocess.run([*NICE, "cp", "-a", debian_root("root-image", "trixie", packages), root], check=True)
    script = _exports(recipe)
    for name, layer in recipe.layers.items():
        if name == "rpi-device-secpolicy":  # Its hook is about the Pi's bootloader.
            continue
        if (overlay := recipe.files[name].with_suffix(".rootfs-overlay")).is_dir():
            script += f'cp -r {shlex.quote(str(overlay))}/. "$1"\n'
        script += "".join(
            f'sh -c {shlex.quote(hook)} hook "$1"\n' for hook in layer.get("customize-hooks", ())
        )
    _must(inside(root, script))


def make_image(recipe, root, work):
    """The builder's last stage, with its own runner and checks. Returns the image."""
    output = work / "output"
    output.mkdir()
    recipe.variables |= {"IGconf_target_path": str(root), "IGconf_image_outputdir": str(output)}
    genimage = [program("genimage"), "--rootpath", root, "--tmppath", work / "genimage", "--loglevel=1"]
    genimage += ["--inputpath", output, "--outputpath", output, "--config", output / "genimage.cfg"]
    stages = f"runner pre-image /dev/null\n{shlex.join(map(str, genimage))}\nrunner post-image /dev/null"
    _must(["sh", "-euc", _exports(recipe) + stages])
    return output / f"{recipe.variables['IGconf_image_name']}.img"


def on_boot_partition(tool, image, *arguments):
    """Run one of mtools, which read and write FAT without mounting it."""
    command = [program(tool), "-i", f"{image}{_BOOT_AT}", *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"MTOOLS_SKIP_CHECK": "1"}
    )


class Guest:
    def __init__(self, port, key):
        options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={key}.hosts"]
        # The port changes at every boot, and the host key must not.
        options += ["HostKeyAlias=node", "ConnectTimeout=120"]
        self._ssh = ["ssh", "-F/dev/null", "-i", key, f"-p{port}", *(f"-o{option}" for option in options)]

    def run(self, script, stdin=b""):
        done = subprocess.run([*self._ssh, "pi@127.0.0.1", script], input=stdin, capture_output=True)
        return done.returncode, (done.stdout + done.stderr * bool(done.returncode)).decode().strip()

    def __call__(self, script, stdin=b""):
        status, output = self.run(script, stdin)
        assert status == 0, output
        return output


@contextmanager
def booted(image, root, broker_port, ssh_key):
    """A machine with a Zero 2 W's core and memory. Leaving the block cuts its power."""
    port = free_port()
    to_broker = f"guestfwd=tcp:10.0.2.100:1883-cmd:{program('socat')} - TCP:127.0.0.1:{broker_port}"
    arguments = on_boot_partition("mtype", image, "::cmdline.txt").stdout.strip() + " console=ttyAMA0"
    command = [
        *(*NICE, program("qemu-system-aarch64"), "-M", "virt", "-cpu", "cortex-a53", "-m", "512"),
        # The guest's clock follows its instructions, so that its timeouts ignore this machine's load.
        *("-icount", "shift=1", "-display", "none", "-monitor", "none", "-serial", f"file:{image}.log"),
        *("-kernel", next(root.glob("boot/vmlinuz-*")), "-initrd", next(root.glob("boot/initrd.img-*"))),
        *("-append", arguments, "-drive", f"file={image},format=raw,if=virtio", "-device", "virtio-rng-pci"),
        *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22,{to_broker}"),
        *("-device", "virtio-net-pci,netdev=net,romfile="),
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as machine:
        try:
            yield Guest(port, ssh_key)
        finally:
            machine.kill()
