"""Makes imports that lead into the experiment's folder lead into the task's snapshot.

An editable install names the folder where the project lies, so a task would import files that have been edited since
submission. prelude.sh puts this file on PYTHONPATH, and Python runs it at start-up. Keep to Python 3.6, and import
nothing that Python has not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class SnapshotFinder:
    """Asks the other finders, and moves what they find in the experiment's folder to the snapshot."""

    def __init__(self, origin: str, workspace: str) -> None:
        self.origin = os.path.realpath(origin)
        self.workspace = os.path.realpath(workspace)
        # An environment within the experiment's folder works only where it was made.
        prefix = os.path.realpath(sys.prefix)
        self.environment = prefix if prefix != self.origin and inside(prefix, self.origin) else self.workspace
        self.redirected: list[str] = []

    def copy_of(self, path: str) -> "str | None":
        """The snapshot's copy of a path in the experiment's folder, if it has one."""
        real = os.path.realpath(path)
        if not inside(real, self.origin) or inside(real, self.workspace) or inside(real, self.environment):
            return None
        copy = self.workspace + real[len(self.origin) :]
        return copy if os.path.exists(copy) else None

    def redirect(self, folders: "Sequence[str]") -> "list[str]":
        """Puts each folder's copy before it. The folder still serves for what the snapshot left out."""
        result = []
        for folder in folders:
            copy = self.copy_of(folder) if os.path.isabs(folder) else None
            if copy:
                self.redirected.append(copy)
                result.append(copy)
            result.append(folder)
        return result

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        others = (it for it in sys.meta_path if not isinstance(it, SnapshotFinder) and hasattr(it, "find_spec"))
        spec = next(filter(None, (it.find_spec(name, path, target) for it in others)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        # What lies on sys.path has been seen to, and following its links for each import would be slow.
        on_path = any(inside(spec.origin, it) for it in sys.path if it)
        copy = None if on_path and not inside(spec.origin, self.origin) else self.copy_of(spec.origin)
        if copy and hasattr(spec.loader, "path"):
            spec.origin = copy
            spec.cached = None
            spec.loader = type(spec.loader)(name, copy)  # type: ignore[call-arg]
            if spec.submodule_search_locations:
                spec.submodule_search_locations = self.redirect(spec.submodule_search_locations)
        elif isinstance(spec.submodule_search_locations, list) and any(inside(spec.origin, it) for it in self.redirected):
            # Compiled extensions are often built in place and ignored by git, so the snapshot lacks them.
            spec.submodule_search_locations.append(self.origin + os.path.dirname(spec.origin)[len(self.workspace) :])
        return spec


def give_accelerate_its_port() -> None:
    """Hugging Face's launcher takes port 29500 unless an option names another."""
    port, argv = os.environ.get("SORTIE_ACCELERATE_PORT"), getattr(sys, "argv", [""])
    launching = os.path.basename(argv[0]) == "accelerate" and argv[1:2] == ["launch"]
    if port and launching and not any(it.replace("-", "_").startswith("__main_process_") for it in argv):
        argv[2:2] = ["--main_process_port", port]


def main() -> None:
    give_accelerate_its_port()
    here = os.path.dirname(__file__)
    sys.path[:] = [it for it in sys.path if it != here]
    origin, workspace = os.environ.get("SORTIE_ORIGIN"), os.environ.get("SORTIE_WORKSPACE")
    if origin and workspace:
        finder = SnapshotFinder(origin, workspace)
        sys.path[:] = finder.redirect(sys.path)
        sys.meta_path.insert(0, finder)
    # This file hides any other of its name, such as the one that Debian installs.
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = own


main()
