"""The CPU cores that this process may use, and the set-up of glibc's memory allocator."""

import ctypes
import mmap
import os
import platform


def allowed_cores() -> int:
    """Those that this process may run on, which a container or a cluster's job can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX, ARENA_MAX = -1, -3, -4, -8  # from malloc.h
HUGE_HEAP_BYTES = 2**29  # of addresses; a page takes memory only once it is used


def share_one_heap() -> None:
    """Call this before any thread starts: a heap made for one is handed on to later threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(ARENA_MAX, 1)


def keep_freed_memory() -> None:
    """Return nothing to the system that the next step will need, and keep it in huge pages.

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
