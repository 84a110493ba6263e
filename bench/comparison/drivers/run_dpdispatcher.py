"""DPDispatcher through its Python API. Runs the submissions of a JSON file in turn, each as one job per slot."""

import json
import math
import sys
from pathlib import Path

from dpdispatcher import Machine, Resources, Submission, Task

# Its default is 30.
POLL_SECONDS = 0.2

if __name__ == "__main__":
    plan = json.loads(Path(sys.argv[1]).read_text())
    machine = Machine.load_from_dict({"batch_type": "Shell", "local_root": ".", **plan["machine"]})
    for submission in plan["submissions"]:
        tasks = [Task(command, ".", backward_files=[output]) for command, output in submission["tasks"].items()]
        group_size = math.ceil(len(tasks) / plan["slots"])
        resources = Resources(number_node=1, cpu_per_node=1, gpu_per_node=0, queue_name="", group_size=group_size)
        work = Submission(".", machine, resources, forward_common_files=submission["files"], task_list=tasks)
        work.run_submission(check_interval=POLL_SECONDS)
