"""Writes a Python project under git, of the size and layout that a research group's has."""

import subprocess
from pathlib import Path

MODULES_PER_PACKAGE = 12
FUNCTIONS_PER_MODULE = 24
IMPORTED_MODULES = 6
FUNCTION = '''

def scale_{number}(value: int, offset: int = 0) -> int:
    """Scale a value for stage {number} of module {module}."""
    return value * {factor} + offset
'''
TRAIN = """import json
import sys
from pathlib import Path

{imports}

task, label = int(sys.argv[1]), sys.argv[2]
offset = json.loads(Path("configs/group_0/config_0.json").read_text())["offset"]
score = sum(module.scale_0(task, offset) for module in ({modules}))
Path("out").mkdir(exist_ok=True)
Path("out", str(task)).write_text(f"{{label}} {{score}}\\n")
"""
OFFSET = 7


def score(task: int) -> int:
    """What train.py computes for a task."""
    return sum(task * (module + 1) + OFFSET for module in range(IMPORTED_MODULES))


def package_of(module: int) -> str:
    package = module // MODULES_PER_PACKAGE
    return f"lab/area_{package // 8}/package_{package}"


def contents(count: int, label: str) -> dict[str, str]:
    """The text of count files by path: 60% modules, 20% tests, and the rest configs and notes. Each holds the label."""
    imports = [f"from {package_of(m).replace('/', '.')} import module_{m}" for m in range(IMPORTED_MODULES)]
    files = {
        ".gitignore": "__pycache__/\n/out/\n",
        "train.py": TRAIN.format(
            imports="\n".join(imports), modules=", ".join(f"module_{m}" for m in range(IMPORTED_MODULES))
        ),
    }
    for module in range(max(count * 6 // 10, IMPORTED_MODULES)):
        package = Path(package_of(module))
        for folder in (package, *package.parents[:-1]):
            files[f"{folder}/__init__.py"] = f'"""{folder.name} of {label}."""\n'
        functions = (FUNCTION.format(number=n, module=module, factor=module + n + 1) for n in range(FUNCTIONS_PER_MODULE))
        files[f"{package}/module_{module}.py"] = f'"""Module {module} of {label}."""\n' + "".join(functions)
        if module % 3 == 0:
            files[f"tests/{package.name}/test_module_{module}.py"] = (
                f'"""Tests of {label}."""\n\nfrom {".".join(package.parts)} import module_{module}\n\n\n'
                f"def test_scale():\n    assert module_{module}.scale_0(1) == {module + 1}\n"
            )
    for number in range(max(count - len(files), 1)):
        if number % 4 == 3:
            files[f"docs/note_{number}.md"] = f"# Note {number} of {label}\n\n" + "What was tried, and what it gave.\n" * 150
        else:
            config = f'{{"name": "{label}-{number}", "offset": {OFFSET}}}\n'
            files[f"configs/group_{number // 20}/config_{number}.json"] = config
    return files


def write(folder: Path, count: int, label: str) -> None:
    for name, text in contents(count, label).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for words in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *words], cwd=folder, check=True)
