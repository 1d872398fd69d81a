"""Keeps the process small on Linux, and does nothing elsewhere."""

import ctypes
import mmap
import platform
import re
from contextlib import suppress
from pathlib import Path

# M_ARENA_MAX, M_MMAP_THRESHOLD (just above a 640×480 frame) and M_TRIM_THRESHOLD: see mallopt(3).
_MALLOC_TUNING = {-8: 1, -3: 1_000_000, -1: 4_000_000}
# A shared library's code in smaps, with how much of it differs from the file. Only code: read-only data
# holds relocations, which an emulator's smaps does not own up to.
_LIBRARY = re.compile(r"^(\w+)-(\w+) r-xp .*\.so[.\d]*\n(?:[A-Z].*\n)*?Anonymous: +(\d+) kB", re.MULTILINE)


def tune_allocator() -> None:
    """By default glibc gives each thread a heap, and keeps every freed video frame in it."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in _MALLOC_TUNING.items():
            ctypes.CDLL(None).mallopt(parameter, value)


def release_start_up_code() -> None:
    """Unmap the libraries' code: what is still used comes back from the page cache.

    Much of it ran once, while loading. This frees nothing by itself, but Linux holds on to mapped code
    when memory is short, and gives up unmapped pages first.
    """
    with suppress(OSError):
        before = _unchanged_code()
        # A library that another thread is loading is for a moment all "code", its data too. dlopen waits
        # for that load, so only what is the same before and after it is safe.
        libc = ctypes.CDLL(None)
        for start, end in before & _unchanged_code():
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def _unchanged_code() -> set[tuple[int, int]]:
    found = _LIBRARY.findall(Path("/proc/self/smaps").read_text(errors="replace"))
    return {(int(start, 16), int(end, 16)) for start, end, changed in found if changed == "0"}
