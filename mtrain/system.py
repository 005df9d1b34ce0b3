"""The machine, seen without torch: its cores, its devices and its memory allocator."""

import atexit
import ctypes
import gc
import math
import mmap
import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from mtrain.errors import InputError

TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX, ARENA_MAX = -1, -3, -4, -8  # from malloc.h
HUGE_HEAP_BYTES = 2**29  # of addresses; a page takes memory only once it is used


def allowed_cores() -> int:
    """The cores that this process may run on. A container or a cluster can limit them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_cores(wanted: int | None) -> int:
    return min(wanted or allowed_cores(), allowed_cores())


def threads_by_variable() -> int | None:
    """The first number in OMP_NUM_THREADS, which torch reads by itself."""
    first = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(first) if first.isdecimal() else None


def may_have_gpu() -> bool:
    """False only if torch would surely find none. On Linux and macOS."""
    with suppress(PackageNotFoundError, OSError):
        if "rocm" not in version("torch"):
            ctypes.CDLL("libcuda.so.1")  # NVIDIA's driver
        return True
    return False


def total_memory() -> float:
    """The machine's bytes of memory, or a container's limit. Infinite on Windows."""
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroups 2 and 1
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def check_device(name: str, library: str, gpus: int, has_mps: bool = False) -> str:
    """The named device if the library can use it, or for `auto` CUDA if present, else the CPU.

    MPS compiles and keeps a graph for each new shape, and nearly every packed batch has one.
    """
    cuda = ["cuda", *(f"cuda:{index}" for index in range(gpus))] if gpus else []
    present = [*cuda, "cpu", *["mps"] * has_mps]
    if name != "auto" and name not in present:
        raise InputError(
            f"device: this machine has no {name} that {library} can use. Use auto, "
            f"{' or '.join(present)}."
        )
    return present[0] if name == "auto" else name


def collect_garbage_seldom() -> None:
    """Importing torch makes a great many objects that all stay alive.

    Python would search them for garbage again and again, and at its exit: for a second in all.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 10 * old)
    atexit.register(gc.freeze)


def share_one_heap() -> None:
    """Call this before any thread starts, because later threads reuse an earlier one's heap."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(ARENA_MAX, 1)


def reuse_freed_memory() -> None:
    """For a process that runs for weeks. Call this before any model is loaded."""
    share_one_heap()
    os.environ.setdefault("MKL_DISABLE_FAST_MM", "1")  # or each thread keeps its largest buffers


def release_freed_memory() -> None:
    """Give back to the system what the allocator has kept for later use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def keep_freed_memory() -> None:
    """Keep freed memory, which the next training step needs again, and use huge pages for it.

    With pages of 2 MB in place of 4 kB, the processor has far fewer addresses to look up.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    share_one_heap()
    libc = ctypes.CDLL(None)
    libc.mallopt(TRIM_THRESHOLD, 2**30)
    libc.mallopt(MMAP_THRESHOLD, 2**25)
    if not hasattr(mmap, "MADV_HUGEPAGE"):
        return

    # Grow the heap by one large block, ask for huge pages there, and leave it for tensors to use.
    libc.valloc.restype = ctypes.c_void_p
    libc.mallopt(MMAP_MAX, 0)
    block = ctypes.c_void_p(libc.valloc(HUGE_HEAP_BYTES))
    libc.mallopt(MMAP_MAX, 65_536)  # the default
    if block:
        libc.madvise(block, HUGE_HEAP_BYTES, mmap.MADV_HUGEPAGE)
        libc.free(block)
