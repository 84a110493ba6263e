"""Times the peers on a workload, and checks what each run left."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from .peers import PEERS, Launch
from .setting import SSH_CONFIG, Setting, open_setting
from .workloads import LARGE_FILE, Size, Sweep, Workload, checksum


@dataclass
class Result:
    peer: str
    version: str
    status: str = "ok"  # ok, skipped or failed
    note: str = ""
    seconds: list[float] = field(default_factory=list)
    rerun_seconds: list[float] = field(default_factory=list)


class RunFailed(Exception):
    """A run timed out, exited with an error or left wrong results."""


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def time_command(setting: Setting, launch: Launch, folder: Path, timeout: int) -> float:
    log_path = folder.with_name("log")
    # Otherwise a run would pay for writing out what came before it.
    os.sync()
    with log_path.open("wb") as log:
        start = time.perf_counter()
        env = setting.env | launch.env
        process = subprocess.Popen(
            launch.command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        # wait(timeout=...) polls, which would add up to 50 ms to a measurement.
        watchdog = threading.Timer(timeout, kill_group, [process.pid])
        watchdog.start()
        try:
            code = process.wait()
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
            kill_group(process.pid)
    if code != 0:
        raise RunFailed(f"{f'timeout after {timeout} s' if seconds >= timeout else f'exit {code}'}, see {log_path}")
    return seconds


def check_and_remove_outputs(sweep: Sweep, launch: Launch) -> None:
    delivered = launch.delivered_to
    for i in sweep.ids():
        path = (delivered / f"task/{i}" if delivered else sweep.folder) / sweep.output_of(i)
        if not path.is_file() or path.read_text() != sweep.expected(i):
            raise RunFailed(f"{path} is missing or wrong")
        path.unlink()
    if sweep.producer:
        path = (delivered / "produce" if delivered else sweep.folder) / LARGE_FILE
        if not path.is_file() or checksum(f"cat {shlex.quote(str(path))}") != sweep.producer.checksum:
            raise RunFailed(f"{path} is missing or wrong")
        path.unlink()


def time_sweeps(setting: Setting, peer: str, size: Size, timeout: int) -> list[float]:
    """The seconds of a first run in a new folder, and of the rerun if the workload has one. A failure's folder is kept."""
    folder = Path(tempfile.mkdtemp(prefix="peers-run-"), "project")
    folder.parent.chmod(0o755)
    folder.mkdir()
    seconds = []
    for sweep in setting.workload.sweeps(folder, size):
        launch = PEERS[peer].prepare(setting, sweep)
        seconds.append(time_command(setting, launch, folder, timeout))
        check_and_remove_outputs(sweep, launch)
    shutil.rmtree(folder.parent)
    return seconds


def plan(workload: Workload, peer: str) -> Result:
    result = Result(peer, PEERS[peer].version)
    if shutil.which(PEERS[peer].program) is None:
        return replace(result, status="skipped", note="not installed")
    if workload.hosts and not SSH_CONFIG:
        return replace(result, status="skipped", note="needs the test bed")
    return result


def measure(workload: Workload, peers: list[str], size: Size, repeat: int, timeout: int) -> list[Result]:
    """Gives each peer an untimed warm-up on a small size, then lets the peers take turns."""
    results = [plan(workload, peer) for peer in peers]
    if all(result.status == "skipped" for result in results):
        return results
    warm_up = Size(tasks=min(size.tasks, 20), files=min(size.files, 100), megabytes=min(size.megabytes, 32))
    with open_setting(workload) as setting:
        for turn in range(repeat + 1):
            for result in (r for r in results if r.status == "ok"):
                try:
                    first, *rerun = time_sweeps(setting, result.peer, size if turn else warm_up, timeout)
                except (RunFailed, subprocess.CalledProcessError) as failure:
                    result.status, result.note = "failed", str(failure)
                    continue
                if turn:
                    result.seconds.append(first)
                    result.rerun_seconds += rerun
    return results
