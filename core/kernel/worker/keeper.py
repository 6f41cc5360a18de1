"""The worker's parent. It runs no cell, so it can always signal, measure and clear up.

Each byte from the host is an order. When the lifeline closes, as it does however the host ends, everything is killed.
"""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress

INTERRUPT, KILL, MEASURE = b"i", b"k", b"m"
_SET_CHILD_SUBREAPER = 36


def fork_worker(lifeline: int, workers_own: tuple[int, ...]) -> None:
    """Returns only in the worker."""
    worker = os.fork()
    with suppress(OSError):
        os.setpgid(worker, worker)
    if not worker:
        os.close(lifeline)
        return
    try:
        for descriptor in workers_own:
            os.close(descriptor)
        _keep(worker, lifeline)
    finally:
        _kill_all(worker)
        os._exit(0)


def _keep(worker: int, lifeline: int) -> None:
    def reap(*_: object) -> None:
        with suppress(OSError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == worker:
                    os.write(lifeline, b"ended %d\n" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, reap)
    reap()
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            # Whatever a cell detaches becomes our child, and so can be found at the end.
            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    while order := os.read(lifeline, 1):
        with suppress(OSError, ValueError):
            if order == INTERRUPT:
                os.killpg(worker, signal.SIGINT)
            elif order == KILL:
                os.kill(worker, signal.SIGKILL)
            elif order == MEASURE:
                os.write(lifeline, b"memory %d\n" % _resident_bytes(worker))
        if order == INTERRUPT:
            os.write(lifeline, b"interrupted 0\n")


def _resident_bytes(pid: int) -> int:
    if sys.platform == "linux":
        with open(f"/proc/{pid}/statm") as file:
            resident, of_files = map(int, file.read().split()[1:3])
        return (resident - of_files) * os.sysconf("SC_PAGE_SIZE")
    with os.popen(f"/bin/ps -o rss= -p {pid}") as listing:
        return int(listing.read()) * 1024


def _kill_all(worker: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    with suppress(OSError):
        while True:
            with open(f"/proc/self/task/{os.getpid()}/children") as file:
                for child in file.read().split():
                    os.kill(int(child), signal.SIGKILL)
            os.wait()
