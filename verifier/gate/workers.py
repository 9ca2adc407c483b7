"""Running jobs side by side, each in a new process with caps on its time and memory.

The processes are forked from a server that has imported the engine and run nothing. So a job pays for no imports, and
starts from the same state whatever ran before it, here or on a Dask cluster.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pebble

from verifier.errors import InputError

_SERVER_SETTINGS = {"PYTHONSAFEPATH": "1", "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
"""No imports from the working folder, one order for a claim's sets of strings, and one core for each process."""

MAX_TEMPDIR = 64

_starting = threading.Lock()
_running: set[Future[Any]] = set()
_context: object = None


@dataclass(frozen=True)
class Caps:
    """The wall-clock time and the address space of one job."""

    seconds: float = 600
    megabytes: int = 4096

    @staticmethod
    def of(seconds: int | None, megabytes: int | None) -> "Caps":
        """The caps, with the default for each that is not given."""
        return Caps(seconds or Caps.seconds, megabytes or Caps.megabytes)


@dataclass(frozen=True)
class CutShort:
    """Why a job gave no answer."""

    reason: str


CRASHED = CutShort("its process crashed, or was killed for lack of memory")


def capped(caps: Caps, preloads: Sequence[str], folder: str, job: Callable[..., object], *arguments: object) -> object:
    """What `job` gives in a process of its own, working in `folder`; or `CutShort`.

    The first call on a machine starts the server, which imports `preloads`.
    """
    with _starting:
        in_process = pebble.concurrent.process(timeout=caps.seconds, daemon=False, context=_server(preloads))(_work)
        _running.add(future := in_process(caps, folder, job, arguments))
    try:
        return future.result()
    except TimeoutError:
        return CutShort(f"it ran past the cap of {caps.seconds:g} s (--max-seconds)")
    except MemoryError:
        return CutShort(f"it ran past the cap of {caps.megabytes} MB (--max-memory)")
    except pebble.ProcessExpired:
        return CRASHED
    finally:
        _running.discard(future)


def prepare(preloads: Sequence[str]) -> None:
    """Start the server now, so that it loads while the caller does something else."""
    with _starting:
        _server(preloads)


def _server(preloads: Sequence[str]) -> object:
    global _context
    multiprocessing.current_process().daemon = False  # a Dask worker is a daemon, and those may have no children
    if _context is None and sys.platform == "win32":
        _context = multiprocessing.get_context("spawn")
    elif _context is None:
        from multiprocessing import forkserver, resource_tracker

        # Each process runs the program's script again, so what that imports is loaded ahead too.
        script = [thing.__module__ for thing in vars(sys.modules["__main__"]).values() if type(thing) is type(capped)]
        forkserver.set_forkserver_preload([__name__, *preloads, *script])
        before = dict(os.environ)
        os.environ.update(_SERVER_SETTINGS, PYTHONPATH=os.pathsep.join(sys.path))
        try:
            resource_tracker.ensure_running()  # first, since it clears the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # inherited: Ctrl-C must not break into an import
            with _short_temporary_paths():
                forkserver.ensure_running()
        finally:
            for name in os.environ.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)
        _context = multiprocessing.get_context("forkserver")
    return _context


@contextlib.contextmanager
def _short_temporary_paths() -> Iterator[None]:
    """The server's socket is made in the temporary folder, and a socket's path holds only about 100 bytes."""
    usual = tempfile.gettempdir()
    short = (folder for folder in (usual, "/tmp", "/var/tmp", "/dev/shm") if len(os.fsencode(folder)) <= MAX_TEMPDIR)
    tempfile.tempdir = next((folder for folder in short if os.access(folder, os.W_OK | os.X_OK)), None) or usual
    try:
        yield
    finally:
        tempfile.tempdir = usual


def _work(caps: Caps, folder: str, job: Callable[..., object], arguments: tuple[object, ...]) -> object:
    gc.freeze()  # a collection that visited the server's objects would copy their pages
    gc.set_threshold(2_000_000)  # the process ends with its job, which frees everything
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler in Python would wait for a long call into C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(2, 1)
    os.chdir(folder)
    sys.set_int_max_str_digits(0)
    if sys.platform == "linux":
        import resource

        hard, wanted = resource.getrlimit(resource.RLIMIT_AS)[1], min(caps.megabytes << 20, sys.maxsize)
        resource.setrlimit(resource.RLIMIT_AS, (wanted if hard < 0 else min(wanted, hard), hard))
    try:
        return job(*arguments)
    except MemoryError:
        pass  # leaving the handler frees what the job held
    finally:
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
    raise MemoryError


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextlib.contextmanager
def local(jobs: int | None = None) -> Iterator[Executor]:
    """An executor for `capped` that keeps `jobs` processes at work, by default one for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    executor = ThreadPoolExecutor(jobs or cores)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        with _starting:
            for future in list(_running):
                future.cancel()


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """An executor for `capped` on the Dask scheduler at `address`, whose workers must see the same files."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'exactrl[dask]'") from None
    try:
        distributed.comm.get_address_host_port(address)  # a client made from a bad address hangs when it is closed
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise InputError(f"the workers of {address} kept dying on one job") from None
