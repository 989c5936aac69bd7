#!/usr/bin/env python3
"""Writes docs/reference from the public declarations in the headers. With --check, fails if it is out of date.

It relies on the layout that clang-format gives: a declaration at namespace scope starts in the first column.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUTPUT_DIRECTORY = ROOT / "docs/reference"
# Each page's title and root headers. A header belongs to the first page that reaches it.
PAGES = {
    "c.md": ("the C API", ["lib/include/wilks/wilks.h"]),
    "core.md": ("the freestanding core", ["lib/core.hpp"]),
    "hosted.md": ("the hosted library", ["lib/wilks.hpp", "lib/json/json.hpp", "lib/json/model_file.hpp"]),
}
# docs/extending.md describes the kernels' vocabulary, and docs/c.md the macros.
OMITTED_PATHS = ("linalg/simd/", "linalg/base/config.hpp", "lib/include/wilks/sizes.h")
OMITTED_DECLARATION = re.compile(
    r"extern template|static_assert|using namespace|(template <.*>\s+)?(struct|class) \w+;"
    r"|[^(]*\bwilks_\w+_f( \{|\()"  # A C declaration's twin in float.
)
INTRODUCTION = """\
Each public declaration, by header. `tests/tools/write_reference.py` generates this page from the headers.
"""
COMMENT_OR_LITERAL = re.compile(r'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.MULTILINE)


def find_headers(path: Path, seen: set[Path]) -> Iterator[Path]:
    if path in seen:
        return
    seen.add(path)
    yield path
    for name in re.findall(r'^#include "(.*)"', path.read_text(encoding="utf-8"), re.MULTILINE):
        yield from find_headers((path.parent / name).resolve(), seen)


def blank_comments(text: str) -> str:
    """Replaces comments and literals by spaces, so that offsets stay valid."""
    return COMMENT_OR_LITERAL.sub(lambda match: " " * len(match[0]), text)


def split_declarations(lines: list[str]) -> Iterator[str]:
    """Yields each declaration of a scope with its comments. A blank line between them is an empty one."""
    pending: list[str] = []
    for line in lines:
        pending.append(line)
        code = blank_comments("\n".join(pending)).strip()
        is_balanced = code.count("{") == code.count("}") and code.count("(") == code.count(")")
        if is_balanced and (code.endswith((";", "}")) or code in ("public:", "protected:", "private:") or not line):
            yield "\n".join(pending)
            pending = []


def select_public_lines(text: str) -> list[str]:
    lines = []
    scopes: list[bool] = []
    for line in re.sub(r"^#(?:.*\\\n)*.*\n|^ */[/*] NOLINT.*\n", "", text, flags=re.MULTILINE).splitlines():
        if opened := re.match(r'(?:namespace ?([\w:]*)|extern "C") ?\{$', line):
            scopes.append(opened[1] is None or opened[1] in ("wilks", "families", "links"))
        elif re.match(r"\}  // namespace|\} +/[/*] extern", line):
            scopes.pop()
        elif all(scopes):
            lines.append(line)
    return lines


def remove_definitions(declaration: str) -> str:
    """Removes a function's body, or the bodies and non-public members of a class."""
    code = blank_comments(declaration)
    if record := re.match(r"\s*(?:template <.*>\s+)?(struct|class) [^;{]*\{ *\n", code):
        *members, end = declaration[record.end():].splitlines()
        is_public = record[1] == "struct"
        retained = []
        for member in split_declarations(members):
            label = blank_comments(member).strip()
            if label in ("public:", "protected:", "private:"):
                is_public = label == "public:"
            if is_public and "internal::" not in blank_comments(remove_definitions(member)):
                retained.append(remove_definitions(member))
        return declaration[:record.end()] + "\n".join(retained).rstrip() + "\n" + end
    depth = 0
    has_parameters = False
    for offset, character in enumerate(code):
        depth += {"(": 1, ")": -1}.get(character, 0)
        has_parameters = has_parameters or character == "("
        starts_body = character == "{" or code[offset - 1:offset + 2] == " : "
        if depth == 0 and has_parameters and starts_body and code.rstrip().endswith("}"):
            return declaration[:offset].rstrip() + ";"
    return declaration


def format_header(path: Path) -> str:
    retained = []
    for declaration in split_declarations(select_public_lines(path.read_text(encoding="utf-8"))):
        declaration = remove_definitions(declaration)
        if not OMITTED_DECLARATION.match(blank_comments(declaration).strip()):
            retained.append(declaration)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(retained)).strip()
    if not blank_comments(text).strip():
        return ""
    language = "c" if path.suffix == ".h" else "cpp"
    return f"\n## {path.relative_to(ROOT).as_posix()}\n\n```{language}\n{text}\n```\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    seen: set[Path] = set()
    for name, (title, roots) in PAGES.items():
        headers = sorted(header for root in roots for header in find_headers(ROOT / root, seen)
                         if not header.relative_to(ROOT).as_posix().startswith(OMITTED_PATHS))
        page = f"# Reference: {title}\n\n{INTRODUCTION}" + "".join(map(format_header, headers))
        path = OUTPUT_DIRECTORY / name
        if not options.check:
            path.write_text(page, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != page:
            sys.exit(f"{path.relative_to(ROOT)} differs from the headers. Run tests/tools/write_reference.py.")
    return 0


sys.exit(main())
