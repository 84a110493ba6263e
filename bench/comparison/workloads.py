"""What is run. A workload writes a user's folder, and yields the sweep to run there; a second sweep is a rerun."""

import os
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import repository

Place = Literal["local", "ssh", "slurm"]
# The system's own, since a version manager's wrapper takes longer to start than the tasks take to run.
PYTHON = shutil.which("python3", path=os.defpath) or "python3"
PRODUCE = Path(__file__).with_name("produce.py")
LARGE_FILE = "large.bin"


@dataclass(frozen=True)
class Size:
    tasks: int
    files: int = 1000
    megabytes: int = 1024


@dataclass(frozen=True)
class Producer:
    """A task that runs before the sweep and writes LARGE_FILE, which is also a result."""

    command: str
    checksum: str


@dataclass(frozen=True)
class Sweep:
    """Tasks 1 to N. In the command and the output, ${i} stands for the task's number."""

    folder: Path
    tasks: int
    command: str
    expected: Callable[[int], str]
    output: str = "out/${i}"
    code: tuple[str, ...] = ()  # what the tasks need of the folder, beside LARGE_FILE
    reads_large_file: bool = False
    producer: Producer | None = None
    in_place: bool = False  # no tool is asked to stage or fetch anything
    folders: bool = False  # task I runs in cases/I

    def ids(self) -> range:
        return range(1, self.tasks + 1)

    def command_of(self, i: int | str) -> str:
        """A task's command, to be run in the sweep's folder."""
        return (f"cd cases/{i} && " if self.folders else "") + self.command.replace("${i}", str(i))

    def output_of(self, i: int | str) -> str:
        return (f"cases/{i}/" if self.folders else "") + self.output.replace("${i}", str(i))


def new_label() -> str:
    """Text that makes a file differ from all that a tool has seen, so that no earlier result can pass for this one."""
    return f"run{secrets.token_hex(6)}"


def checksum(command: str) -> str:
    """What cksum says of a command's output."""
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", f"{command} | cksum"], capture_output=True, text=True, check=True
    ).stdout


def produce_command(script: str, seed: str, size: Size) -> str:
    return shlex.join([PYTHON, script, seed, str(size.megabytes)])


def python_tasks(folder: Path, size: Size) -> Iterator[Sweep]:
    repository.write(folder, size.files, new_label())
    code = tuple(sorted(path.name for path in folder.iterdir() if path.name != ".git"))
    for label in (new_label(), new_label()):
        yield Sweep(
            folder,
            size.tasks,
            f"{PYTHON} train.py ${{i}} {label}",
            lambda i, label=label: f"{label} {repository.score(i)}\n",
            code=code,
        )


def readers(folder: Path, size: Size, expected: str, producer: Producer | None = None) -> Sweep:
    label = new_label()
    return Sweep(
        folder,
        size.tasks,
        f"mkdir -p out && echo {label} ${{i}} $(cksum < {LARGE_FILE}) > out/${{i}}",
        lambda i: f"{label} {i} {expected}",
        code=(PRODUCE.name,) if producer else (),
        reads_large_file=True,
        producer=producer,
    )


def large_input(folder: Path, size: Size) -> Iterator[Sweep]:
    expected = checksum(f"{produce_command(str(PRODUCE), new_label(), size)} | tee {shlex.quote(str(folder / LARGE_FILE))}")
    yield readers(folder, size, expected)
    yield readers(folder, size, expected)


def large_output(folder: Path, size: Size) -> Iterator[Sweep]:
    shutil.copy(PRODUCE, folder)
    seed = new_label()
    expected = checksum(produce_command(str(PRODUCE), seed, size))
    yield readers(folder, size, expected, Producer(f"{produce_command(PRODUCE.name, seed, size)} > {LARGE_FILE}", expected))


def shared_folder(path: Path) -> Path:
    """Makes a folder that the test bed's user can write to."""
    path.mkdir(parents=True)
    path.chmod(0o777)
    return path


def echoes(program: str) -> Callable[[Path, Size], Iterator[Sweep]]:
    def sweeps(folder: Path, size: Size) -> Iterator[Sweep]:
        out = shlex.quote(str(shared_folder(folder / "out")))
        yield Sweep(folder, size.tasks, f"{program} ${{i}} > {out}/${{i}}", lambda i: f"{i}\n", in_place=True)

    return sweeps


def case_folders(folder: Path, size: Size) -> Iterator[Sweep]:
    label = new_label()
    sweep = Sweep(folder, size.tasks, "read i < in && echo $i > out", lambda i: f"{i} {label}\n", "out", folders=True)
    for i in sweep.ids():
        (shared_folder(folder / f"cases/{i}") / "in").write_text(sweep.expected(i))
    yield sweep


@dataclass(frozen=True)
class Workload:
    summary: str
    sweeps: Callable[[Path, Size], Iterator[Sweep]]
    tasks: int
    peers: tuple[str, ...]
    place: Place = "local"
    hosts: tuple[str, ...] = ()


LOCAL_PEERS = ("by-hand", "hyperqueue", "snakemake", "dpdispatcher")
SSH_PEERS = ("by-hand", "dpdispatcher")
ONE_HOST = ("tb-one",)
MAIN_WORKLOADS = {
    "repository": Workload("Python tasks in a repository", python_tasks, 200, ("sortie", *LOCAL_PEERS)),
    "repository-ssh": Workload(
        "Python tasks in a repository, over SSH", python_tasks, 200, ("sortie", *SSH_PEERS), "ssh", ONE_HOST
    ),
    "input": Workload("tasks that read one large input", large_input, 20, ("sortie", "sortie-read-only", *LOCAL_PEERS)),
    "input-ssh": Workload(
        "tasks that read one large input, over SSH",
        large_input,
        20,
        ("sortie", "sortie-read-only", *SSH_PEERS),
        "ssh",
        ONE_HOST,
    ),
    "output-ssh": Workload(
        "tasks that read a task's large output, over SSH", large_output, 8, ("sortie", *SSH_PEERS), "ssh", ONE_HOST
    ),
}
WORKLOADS = {
    **MAIN_WORKLOADS,
    "one": Workload("task, also from a stopped server", echoes("echo"), 1, ("sortie", "sortie-cold", "snakemake")),
    "flat": Workload("starts of /bin/echo", echoes("/bin/echo"), 2000, ("sortie", "by-hand", "hyperqueue")),
    "staged": Workload("folders with a small file each", case_folders, 2000, ("sortie", "by-hand")),
    "ssh": Workload("echoes on two hosts", echoes("echo"), 1000, ("sortie", "parallel"), "ssh", ("tb-one", "tb-two")),
    "folders": Workload("folders on Slurm", case_folders, 1000, ("sortie", "job-array"), "slurm", ("tb-slurm",)),
}
