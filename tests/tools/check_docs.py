#!/usr/bin/env python3
"""Runs the examples in Markdown pages, and compares their output with what the pages show.

    check_docs.py BUILD_DIRECTORY PAGE...

Every code block must be one of these, or the check fails:

- `console`: commands after `$ `, each followed by its output, if that is shown.
- `sh`: a script.
- `python`: a script, whose ctypes structs must match the C header. Debian's Python runs it, for its NumPy.
- `cpp` or `c` with a main function: a program.
- `cpp` after `<!-- given: ... -->`: the body of a function, whose first lines are in the comment.
  Before a `console` or `sh` block, such a comment holds commands to run first.
- `text`, next after a script, program or body: its output.
- Any block after `<!-- recipe: NAME -->`, if a script in .ci takes `recipe NAME` out of the page and runs it.
- `sh` after `<!-- not run: REASON -->`. Its syntax is checked, and that its files and options exist.
- An indented formula, which is known by its symbols outside ASCII.

In output, a line `...` stands for any lines, and the last digit of a decimal may be off by one.
Each page runs in a directory of its own, with links to the project's directories and to the build.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"(?:^<!-- (given|recipe|not run):((?:(?!-->).)*)-->\n+)?^```(\w*)\n(.*?)^```$", re.M | re.S)
OTHER_CODE = re.compile(r"(?<=\n\n)(?: {4}|\t).*|^.*(?:```|~~~|<pre>).*", re.M)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
INCLUDE = re.compile(r"^#include.*$", re.M)
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
WARNINGS = "-Wall -Wextra -Wconversion -Wshadow -Werror"
FRAGMENTS = """
#include <cstdio>
#include <iostream>
#include <print>
#include <wilks/json.hpp>
#include <wilks/wilks.hpp>
int fail(const auto& error) { return std::cerr << error.message << '\\n', 1; }
void use(const auto&...) {}
"""


@dataclass
class Example:
    page: Path
    line: int
    command: str
    shown: str = ""
    given: str = ""


def lines_match(shown: str, printed: str) -> bool:
    expected, actual = (DECIMAL.split(" ".join(line.split())) for line in (shown, printed))
    return expected[::2] == actual[::2] and all(
        abs(Decimal(a) - Decimal(b)) <= Decimal(1).scaleb(int(Decimal(a).as_tuple().exponent))
        for a, b in zip(expected[1::2], actual[1::2]))


def outputs_match(shown: str, printed: str) -> bool:
    lines = [line for line in printed.splitlines() if line.strip()]
    reached = {0}  # How many printed lines the shown ones can have accounted for.
    for line in filter(str.strip, shown.splitlines()):
        if line.strip() == "...":
            reached = set(range(min(reached, default=len(lines) + 1), len(lines) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(lines) and lines_match(line, lines[count])}
    return len(lines) in reached


def run_example(example: Example, directory: Path) -> bool:
    """A command may end with wilks' status 2 or 3 only where the page shows what it then says."""
    script = f"{example.given}\n{example.command}"
    run = subprocess.run(["bash", "-o", "pipefail", "-ec", script], cwd=directory, text=True, timeout=600,
                         stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    statuses = (0, 2, 3) if example.shown.strip(". \n") else (0,)
    if run.returncode in statuses and outputs_match(example.shown.strip() or "...", run.stdout):
        return True
    print(f"{example.page}:{example.line}: {example.command}\nshows:\n{example.shown}")
    print(f"but ended with status {run.returncode}, and printed:\n{run.stdout}")
    return False


def read_files(*patterns: str) -> str:
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())


def make_static_check(script: str) -> str:
    """A command that passes if the script parses, and the files, targets and options that it names exist."""
    sources = shlex.quote(read_files("meson_options.txt", "bench/meson.build", "bench/race/race.py",
                                     "bench/race/measurement.py"))
    checks = [f"bash -n <<<{shlex.quote(script)}", f"known={sources}$(build/bench/wilks-bench --help)"]
    for word in shlex.split(script, comments=True):
        if option := re.match(r"-D(\w+)|(--[\w-]+)", word):
            checks.append(f'grep -qwe {option[1] or option[2]} <<<"$known" || ! echo No option {word}')
        elif "/" in word:
            checks.append(f'[[ -e {word} ]] || grep -qF "\'{Path(word).name}\'" <<<"$known" || ! echo No file {word}')
    return " && ".join(f"{{ {check}; }}" for check in checks)


class Examples:
    """Turns blocks into commands. The fragments share one program, since its headers are most of the cost."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.flags = shlex.join([*WARNINGS.split(), "-I.", f"-I{ROOT}/lib/include",
                                 f"{build}/lib/json/libwilks-json.a", f"{build}/lib/libwilks.a", "-lm"])
        self.found: list[Example] = []
        self.fragments: list[str] = []
        self.recipes = 0
        self.unchecked: list[str] = []

    def read(self, page: Path) -> None:
        text = page.read_text()
        last: Example | None = None  # What a block of output would belong to.
        for block in FENCE.finditer(text):
            line = text.count("\n", 0, block.start(4)) + 1
            if block[3] == "text" and last:
                last.shown, last = block[4], None
            else:
                last = self.read_block(page, line, *block.groups(""))
        prose = FENCE.sub(lambda block: "\n" * block[0].count("\n"), text)
        for other in OTHER_CODE.finditer(prose):
            if other[0].isascii() or "```" in other[0]:
                self.report_unchecked(page, prose.count("\n", 0, other.start()) + 1)

    def read_block(self, page: Path, line: int, mark: str, note: str, language: str, code: str) -> Example | None:
        """Returns the example if its output may follow."""
        if mark == "recipe" and re.search(rf"^[^#\n]*recipe {note.strip()}(?![\w-])", read_files(".ci/**/*"), re.M):
            self.recipes += 1
        elif mark == "not run" and language == "sh":
            print(f"{page}:{line} is only checked statically:{note}")
            self.add(Example(page, line, make_static_check(code)))
        elif mark in ("recipe", "not run"):
            self.report_unchecked(page, line)
        elif language == "console" and code.startswith("$ "):
            parts = COMMAND.split(code)
            for command, shown in zip(parts[1::2], parts[2::2]):
                self.add(Example(page, line, command, shown, note))
        elif language == "sh":
            return self.add(Example(page, line, code, given=note))
        elif language == "python":
            source = self.scratch / f"example{len(self.found)}.py"
            source.write_text(code)
            return self.add(Example(page, line, f"/usr/bin/python3 tests/tools/run_python_example.py {source}"))
        elif language in ("c", "cpp") and "int main(" in code:
            return self.add(Example(page, line, self.make_compile_command(language, code)))
        elif language == "cpp" and mark == "given":
            self.fragments.append(f'[] {{{note}\n#line {line} "{page}"\n{INCLUDE.sub("", code)}return 0;\n}},\n')
            return self.add(Example(page, line, f"{self.scratch}/fragments {len(self.fragments) - 1}"))
        else:
            self.report_unchecked(page, line)
        return None

    def add(self, example: Example) -> Example:
        self.found.append(example)
        return example

    def report_unchecked(self, page: Path, line: int) -> None:
        self.unchecked.append(f"{page}:{line}: nothing checks this block. See tests/tools/check_docs.py.")

    def make_compile_command(self, language: str, code: str, arguments: str = "") -> str:
        source = self.scratch / f"example{len(self.found)}.{language}"
        source.write_text(code)
        compiler = "gcc -std=c23" if language == "c" else "g++ -std=c++23"
        return f"{compiler} {source} {self.flags} " + (arguments or "-o example && ./example")

    def make_fragments_example(self) -> Example:
        code = f"{FRAGMENTS}int (*const fragments[])() = {{\n{''.join(self.fragments)}nullptr}};\n"
        code += "int main(int, char** arguments) { return fragments[std::stoi(arguments[1])](); }\n"
        command = self.make_compile_command("cpp", code, f"-Wno-unused -o {self.scratch}/fragments")
        return Example(Path("fragments"), 1, command)


def main(build: Path, pages: list[Path], scratch: Path) -> int:
    os.environ["PATH"] = f"{build}/lib/cli:{os.environ['PATH']}"
    examples = Examples(build, scratch)
    for page in pages:
        examples.read(page)
    failures = len(examples.unchecked)
    print(*examples.unchecked, sep="\n")
    for example in [examples.make_fragments_example(), *examples.found]:
        directory = scratch / "pages" / str(example.page).replace("/", "-")
        if not directory.exists():
            directory.mkdir(parents=True)
            (directory / "build").symlink_to(build)
            for name in (".ci", "bench", "docs", "lib", "tests"):
                (directory / name).symlink_to(ROOT / name)
        failures += not run_example(example, directory)
    print(f"{len(examples.found)} examples, {failures} failed; {examples.recipes} recipes are left to other checks")
    return 1 if failures else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]).resolve(), [Path(page) for page in sys.argv[2:]], Path(temporary)))
