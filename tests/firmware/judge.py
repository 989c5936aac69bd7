"""Checks the budgets and linked symbols of each firmware image, and compares its output with the desktop's.

usage: judge.py DESKTOP_DIRECTORY BUILD_DIRECTORY...
"""

import math
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

KIB = 1024
STACK_BUDGET = 2 * KIB
# A key is a measurement, in every build, or BUILD.measurement. An example's instructions are the first count it prints.
BUDGETS = {
    "logistic": {"m4f.flash": 22 * KIB, "cmake.flash": 28 * KIB, "workspace": 4 * KIB},
    "classifier": {"m4f.flash": 24 * KIB, "workspace": 4 * KIB},
    "three_classes": {"m4f.flash": 28 * KIB, "cmake.flash": 28 * KIB, "workspace": 2 * KIB},
    "online": {"workspace": 2 * KIB},
    "from_c": {"m4f.flash": 24 * KIB, "cmake.flash": 32 * KIB, "workspace": 4 * KIB, "m4f.instructions": 4_000_000},
    "calibration": {"m4f.flash": 16 * KIB},
    "stored_calibration": {"m4f.flash": 18 * KIB},
    "monotone_calibration": {"m4f.flash": 20 * KIB},
    "drift": {"m4f.flash": 8 * KIB, "workspace": KIB},
}
MEASUREMENTS = ("stack", "workspace", "instructions")
TOLERANCE = 1e-3  # Relative, for every number printed.
ALLOCATOR = r"_*(malloc|calloc|realloc|free|sbrk)(_r)?|_Z(n[wa]|d[la]).*"
DOUBLE_HELPER = r"__aeabi_(c?d\w+|\w+2d)|__\w*df\w*"

Line = tuple[str, list[float]]


def run_tool(tool: str, image: Path) -> list[str]:
    return subprocess.check_output([tool, image], text=True).splitlines()


def read_lines(path: Path) -> list[Line]:
    words = [line.split() for line in path.read_text(encoding="ascii").splitlines()]
    return [(label, [float(number) for number in numbers]) for label, *numbers in words]


def compute_relative_error(found: float, expected: float) -> float:
    if found == expected or (math.isnan(found) and math.isnan(expected)):
        return 0
    return abs(found / expected - 1) if math.isfinite(found + expected) and expected != 0 else math.inf


def compare_outputs(board: list[Line], desktop: list[Line]) -> Iterator[float]:
    results = ([line for line in lines if line[0] not in MEASUREMENTS] for lines in (board, desktop))
    for (label, found), (expected_label, expected) in zip(*results, strict=True):
        for pair in zip(found, expected, strict=True):
            yield compute_relative_error(*pair) if label == expected_label else math.inf


def find_violations(image: Path, desktop_directory: Path) -> Iterator[str]:
    build, name = image.parent.name, image.stem
    board = read_lines(image.with_suffix(".txt"))
    values = {key: [round(numbers[0]) for label, numbers in board if label == key] for key in MEASUREMENTS}
    text, data = run_tool("size", image)[1].split()[:2]
    measured = {
        "flash": int(text) + int(data),
        "stack": max(values["stack"]),
        "workspace": max(values["workspace"]),
        "instructions": values["instructions"][0],
    }
    max_error = max(compare_outputs(board, read_lines(desktop_directory / f"{name}.txt")))
    columns = [f"{key} {measured[key]:5}" for key in ("flash", "stack", "workspace")]
    counts = " ".join(f"{count:,}" for count in values["instructions"])
    print(f"{build:5} {name:18}", *columns, f"difference {max_error:.1e}", f"instructions {counts}", sep="   ")

    budgets = {"stack": STACK_BUDGET} | BUDGETS[name]
    for key, value in measured.items():
        if value > (budget := budgets.get(f"{build}.{key}", budgets.get(key, math.inf))):
            yield f"{key} is {value}, over the budget of {budget}"
    if max_error > TOLERANCE:
        yield "its results differ from the desktop's"
    symbols = [line.split()[-1] for line in run_tool("nm", image)]
    for description, pattern in ("an allocator", ALLOCATOR), ("double-precision helpers", DOUBLE_HELPER):
        if matches := [symbol for symbol in symbols if re.fullmatch(pattern, symbol)]:
            yield f"it links {description}: {' '.join(matches)}"


def main() -> None:
    desktop_directory, *build_directories = map(Path, sys.argv[1:])
    images = [directory / f"{name}.elf" for directory in build_directories for name in BUDGETS]
    found = [f"{image}: {violation}" for image in images for violation in find_violations(image, desktop_directory)]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
