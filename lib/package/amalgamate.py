#!/usr/bin/env python3
"""Writes the library as a header and a source file, and likewise the core alone and the JSON component.

The output directory is also a package of the core for CMake, Zephyr, ESP-IDF, PlatformIO and Arduino.
"""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "lib/include/wilks"
MANIFESTS = ROOT / "lib/package/bundle"
LOCAL_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
# An explicit instantiation, or a function of the C API. clang-format starts both in the first column.
TYPED_DEFINITION = re.compile(
    r"^template [^<][^;]*;$|^\w[\w *]* (?P<c_name>wilks_\w+)\([^{;]*\{(?:[^\n]*\}$|.*?^\}$)", re.MULTILINE | re.DOTALL
)
# The source files that each macro leaves out, by the start of their paths.
OPTIONAL_SOURCES = {
    "WILKS_NO_ADDITIVE": ("models/additive/", "models/smooths/", "lib/c/c_gam"),
    "WILKS_NO_DOUBLE": (
        "models/absorbed/", "models/elastic_net/", "models/joint/", "models/regression/theta_newton",
        "lib/c/c_elastic_net", "lib/c/c_joint",
    ),
    "WILKS_NO_ELASTIC_NET": ("models/elastic_net/", "lib/c/c_elastic_net"),
    "WILKS_NO_JOINT": ("models/joint/", "models/regression/compact_multinomial", "lib/c/c_joint"),
    "WILKS_NO_NETWORKS": ("models/neural/",),
    "WILKS_NO_SPLINES": (
        "models/splines/", "models/smooths/", "models/additive/", "models/storage/stored_spline", "lib/c/c_spline",
        "lib/c/c_gam",
    ),
}
IGNORE_LINKAGE_WARNING = """\
// GCC takes an included source file for a header.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
"""


def expand_includes(path: Path, seen: set[Path]) -> Iterator[str]:
    """The lines of a file, with each local header in place of its first #include."""
    if path in seen:
        return
    seen.add(path)
    lines = path.read_text(encoding="utf-8").splitlines()
    name = path.relative_to(ROOT).as_posix()
    # Each header keeps a guard of its own, so a program may include several of the generated headers.
    guard = "WILKS_" + re.sub(r"\W", "_", name).upper()

    yield f"// ==== {name}"
    for line in lines:
        if included := LOCAL_INCLUDE.match(line):
            yield from expand_includes((path.parent / included[1]).resolve(), seen)
        elif line == "#pragma once":
            yield f"#ifndef {guard}\n#define {guard}"
        else:
            yield line
    if "#pragma once" in lines:
        yield f"#endif  // {guard}"


def guard_by_precision(definition: re.Match[str], keeps_float: bool) -> str:
    is_float = definition["c_name"].endswith("_f") if definition["c_name"] else "double" not in definition[0]
    if is_float and keeps_float:
        return definition[0]
    return f"#ifndef WILKS_NO_{'FLOAT' if is_float else 'DOUBLE'}\n{definition[0]}\n#endif"


def expand_source(path: Path, seen: set[Path]) -> Iterator[str]:
    """A source file's headers, and then its text under the macros that can leave it out."""
    name = path.relative_to(ROOT).as_posix()
    lines = [f"// ==== {name}"]
    for line in path.read_text(encoding="utf-8").splitlines():
        if included := LOCAL_INCLUDE.match(line):
            yield from expand_includes((path.parent / included[1]).resolve(), seen)
        else:
            lines.append(line)
    # A fit in double forms some of its products in float.
    keeps_float = name.startswith("linalg/")
    text = TYPED_DEFINITION.sub(lambda definition: guard_by_precision(definition, keeps_float), "\n".join(lines))
    conditions = [f"!defined({macro})" for macro, prefixes in OPTIONAL_SOURCES.items() if name.startswith(prefixes)]
    yield f"#if {' && '.join(conditions)}\n{text}\n#endif" if conditions else text


def find_sources(*directories: str) -> set[Path]:
    return {path for directory in directories for path in (ROOT / directory).rglob("*.cpp")}


def group_sources_by_header() -> dict[str, set[Path]]:
    core = find_sources("linalg", "models", "lib/c")
    return {
        "core.hpp": core,
        "wilks.hpp": core | (find_sources("lib") - find_sources("lib/cli", "lib/json")),
        "json.hpp": find_sources("lib/json"),
    }


def write_with_banner(path: Path, lines: Iterable[str]) -> None:
    licence = (ROOT / "LICENSE").read_text(encoding="utf-8")
    banner = f"/* Generated from the sources of wilks by lib/package/amalgamate.py.\n\n{licence}*/"
    path.write_text("\n".join([banner, *lines, ""]), encoding="utf-8")


def guard_by_standard(header: Path, body: list[str]) -> list[str]:
    """Makes a standard that is too old give one error. Before C++20 the header has reported it."""
    if header.name == "core.hpp":
        return ["#if WILKS_CPLUSPLUS >= 202002L", *body, "#endif"]
    error = '#error "wilks needs C++23 for this source file. Compile it with -std=c++23 or later."'
    return ["#if WILKS_CPLUSPLUS > 202002L", *body, "#elif WILKS_CPLUSPLUS == 202002L", error, "#endif"]


def write_package_files(output_directory: Path) -> None:
    """Arduino compiles all of src/ and finds a library by a header there, so src/ forwards to the core's files."""
    version = (PUBLIC / "version.h").read_text(encoding="utf-8").split('"')[1]
    files = {
        path.relative_to(MANIFESTS).as_posix(): path.read_text(encoding="utf-8").replace("@version@", version)
        for path in MANIFESTS.rglob("*")
        if path.is_file()
    }
    files["LICENSE"] = (ROOT / "LICENSE").read_text(encoding="utf-8")
    forwarded = {f"src/wilks/{name}": f"../../{name}" for name in ("core.hpp", "wilks.h", "sizes.h", "version.h")}
    forwarded |= {"src/wilks.h": "../wilks.h", "src/wilks_core.cpp": "../core.cpp"}
    files |= {name: f'#include "{target}"\n' for name, target in forwarded.items()}
    files["src/wilks_core.cpp"] = IGNORE_LINKAGE_WARNING + files["src/wilks_core.cpp"]
    for name, text in files.items():
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (output_directory / name).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path, help="name it wilks, for #include <wilks/wilks.hpp>")
    parser.add_argument("--headers-only", action="store_true", help="write no source or package files")
    arguments = parser.parse_args()

    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    sources = {} if arguments.headers_only else group_sources_by_header()
    for header in [*PUBLIC.glob("*.hpp"), *PUBLIC.glob("*.h")]:
        seen: set[Path] = set()
        write_with_banner(arguments.output_directory / header.name, expand_includes(header, seen))
        if header.name in sources:
            body = [line for source in sorted(sources[header.name]) for line in expand_source(source, seen)]
            source_path = arguments.output_directory / f"{header.stem}.cpp"
            write_with_banner(source_path, [f'#include "{header.name}"', *guard_by_standard(header, body)])
    if not arguments.headers_only:
        write_package_files(arguments.output_directory)


if __name__ == "__main__":
    main()
