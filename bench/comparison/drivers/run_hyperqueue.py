"""HyperQueue through its Python API. Usage: serve FOLDER SLOTS | run FOLDER COMMANDS"""

import sys
from pathlib import Path

from hyperqueue import Client, Job
from hyperqueue.cluster import LocalCluster, WorkerConfig


def serve(folder: str, slots: str) -> None:
    """Runs a server and a worker until standard input ends."""
    with LocalCluster(folder, WorkerConfig(cores=int(slots))):
        print("ready", flush=True)
        sys.stdin.read()


def run(folder: str, commands: str) -> None:
    client, job = Client(folder), Job()
    for i, command in enumerate(Path(commands).read_text().splitlines()):
        job.program(["sh", "-c", command], cwd=Path.cwd(), stdout=f"logs/{i}", stderr=None)
    client.wait_for_jobs([client.submit(job)])


if __name__ == "__main__":
    {"serve": serve, "run": run}[sys.argv[1]](*sys.argv[2:])
