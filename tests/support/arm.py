"""64-bit Arm under emulation, on x86-64 Debian. All that is fetched is kept under `CACHE`.

    python = ArmPython("bookworm")
    python.run(["-m", "plumewatch", "scan", "clip.mp4", "--json"], cpu="cortex-a53").stdout

`ArmPython` needs no privileges. `start_with_arm`, for chroots, needs root and Linux 6.7.
"""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("PLUMEWATCH_ARM_CACHE", PROJECT / ".tools" / "arm"))
MIRROR = "http://deb.debian.org/debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
CPUS = ("cortex-a53", "cortex-a72", "cortex-a76")  # Zero 2 W and Pi 3; Pi 4; Pi 5.
SUITES = {"bookworm": ("3.11", "1.24.2"), "trixie": ("3.13", "2.2.4")}  # Python and NumPy.
NICE = ["nice", "-n", "19"]

# An ELF header's first 20 bytes for aarch64, and which of their bits count.
_MAGIC = r"\x7fELF\x02\x01\x01" + r"\x00" * 9 + r"\x02\x00\xb7\x00"
_MASK = r"\xff" * 7 + r"\x00" + r"\xff" * 8 + r"\xfe\xff\xff\xff"


@contextmanager
def making(folder):
    """Yields an empty folder, which becomes `folder` only if the block ends well."""
    unfinished = folder.with_name(folder.name + ".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    yield unfinished
    unfinished.rename(folder)


def unpack_debian(name, suite, architecture, packages):
    """Those packages and what they depend on, unpacked but not configured. The machine's apt is untouched."""
    if not (CACHE / name).exists():
        with making(CACHE / name) as root:
            apt = root / ".apt"
            for folder in ("lists/partial", "cache/archives/partial"):
                (apt / folder).mkdir(parents=True)
            (apt / "status").touch()
            (apt / "sources.list").write_text(f"deb [signed-by={KEYRING}] {MIRROR} {suite} main\n")
            settings = [
                f"APT::Architecture={architecture}",
                f"APT::Architectures={architecture}",
                "Dir::Etc::sourceparts=-",
                f"Dir::Etc::sourcelist={apt}/sources.list",
                f"Dir::State::lists={apt}/lists",
                f"Dir::State::status={apt}/status",
                f"Dir::Cache={apt}/cache",
            ]
            apt_get = [*NICE, "apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
            subprocess.run([*apt_get, "update"], check=True)
            subprocess.run([*apt_get, "install", "-yd", "--no-install-recommends", *packages], check=True)
            for package in apt.glob("cache/archives/*.deb"):
                subprocess.run([*NICE, "dpkg-deb", "-x", package, root], check=True)
            shutil.rmtree(apt)
            if not (root / "lib").exists():
                (root / "lib").symlink_to("usr/lib")
    return CACHE / name


def build_wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, PROJECT], check=True
    )
    return next(folder.glob("plumewatch-*.whl"))


def emulator():
    """Trixie's qemu-aarch64, which is static. Bookworm's crashes on importing onnxruntime."""
    return unpack_debian("qemu", "trixie", "amd64", ["qemu-user"]) / "usr/bin/qemu-aarch64"


class ArmPython:
    """A Debian release's Python and NumPy, with the node's aarch64 wheels and this checkout's code.

    It cannot start another Python (`sys.executable`), except under `start_with_arm`.
    """

    def __init__(self, suite):
        self.version, numpy = SUITES[suite]
        self.root = unpack_debian(f"sysroot-{suite}", suite, "arm64", ["python3", "libstdc++6"])
        self.site = CACHE / f"site-{suite}"
        if not self.site.exists():
            with making(self.site) as site:
                self._install_wheels(site, numpy)

    def _install_wheels(self, site, numpy):
        needed = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
        platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("_2_28", "_2_27", "_2_26", "2014")]
        pip = [*NICE, sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target", site]
        foreign = [f"--python-version={self.version}", "--only-binary=:all:", *platforms]
        subprocess.run([*pip, *foreign, f"numpy=={numpy}", *needed], check=True)
        # Only for its metadata, which lists the commands: the checkout comes first on the path.
        subprocess.run([*pip, "--no-deps", PROJECT], check=True)

    def command(self, cpu=CPUS[0]):
        python = self.root / f"usr/bin/python{self.version}"
        return [*NICE, emulator(), "-cpu", cpu, "-L", self.root, python]

    @property
    def environment(self):
        path = os.pathsep.join(map(str, [PROJECT / "edge", PROJECT / "export", self.site]))
        return {"PATH": os.environ["PATH"], "PYTHONPATH": path, "ORT_DISABLE_TELEMETRY": "1"}

    def run(self, arguments, cpu=CPUS[0]):
        command = [*self.command(cpu), *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done


def start_with_arm(command, **options):
    """Start a command in namespaces of its own, where arm64 programs run as on a Cortex-A53.

    The binfmt_misc entry, the mounts and all child processes end with it.
    """
    entry = f":aarch64:M::{_MAGIC}:{_MASK}:{emulator()}:FOC"
    register = (
        "mount -t binfmt_misc none /proc/sys/fs/binfmt_misc && "
        'printf %s "$0" >/proc/sys/fs/binfmt_misc/register && exec "$@"'
    )
    inner = ["unshare", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc", "sh", "-c", register]
    # Packages own files as several users, and only a parent may map more than one.
    wait_for_map = ["unshare", "--user", "sh", "-c", 'kill -STOP $$; exec "$@"', "sh"]
    process = subprocess.Popen(
        [*NICE, *wait_for_map, "env", f"QEMU_CPU={CPUS[0]}", *inner, entry, *command], **options
    )
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    for kind in ("uid", "gid"):
        Path(f"/proc/{process.pid}/{kind}_map").write_text("0 0 65536\n")
    process.send_signal(signal.SIGCONT)
    return process


def run_with_arm(command, **options):
    """Run `start_with_arm` to its end. Returns the exit status, and the output with the errors in it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    with start_with_arm(command, **pipes, **options) as process:
        output = process.stdout.read()
    return process.returncode, output


def debian_root(name, suite, packages):
    """A configured arm64 system, to copy and to enter with chroot. Takes minutes the first time."""
    if not (CACHE / name).exists():
        with making(CACHE / name) as root:
            options = ["--mode=root", "--variant=apt", "--arch=arm64", "--skip=check/qemu"]
            options += [f"--include={','.join(packages)}", "--dpkgopt=force-unsafe-io"]
            status, output = run_with_arm(["mmdebstrap", *options, suite, root, MIRROR])
            assert status == 0, output[-4000:]
    return CACHE / name


def inside(root, script):
    """A command for `start_with_arm`: runs a shell script, with `root` as $1 and made ready for chroot."""
    # pip in there must trust what this machine trusts.
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", root / "tmp/roots.pem")
    prepare = 'mount --rbind /dev "$1/dev"; mount -t proc proc "$1/proc"; export PIP_CERT=/tmp/roots.pem'
    bare = ["env", "-i", "PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8", f"QEMU_CPU={CPUS[0]}"]
    return [*bare, "sh", "-euc", f"{prepare}\n{script}", "sh", root]
