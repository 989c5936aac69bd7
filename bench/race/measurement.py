"""What the two races share: their options, their clocks and their report."""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterable

SCRIPT_DIRECTORY = Path(__file__).parent
PEERS_DIRECTORY = Path(os.environ["PEERS"])
Command = list[str | Path]


@dataclass(frozen=True)
class Timing:
    label: str
    seconds: float
    peer: str
    peer_seconds: float
    goal: float  # For peer_seconds / seconds.


def run_timer(command: Command, thread_count: int) -> dict[str, dict[str, float]]:
    """Runs a program that prints, as JSON, the seconds and the criterion of each fitter that it times."""
    # OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE restrict OpenBLAS to a slower kernel.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), str(thread_count))
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout) or {}


def time_command(command: Command, run_count: int) -> tuple[float, Any]:
    """Returns the least elapsed time of a wilks command, and its JSON output."""
    durations = []
    for _ in range(run_count):
        start = time.perf_counter()
        output = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, check=True).stdout
        durations.append(time.perf_counter() - start)
    return min(durations), json.loads(output)


def add_race_arguments(parser: argparse.ArgumentParser, workloads: Iterable[str]) -> None:
    parser.add_argument("workloads", nargs="*", default=list(workloads), help=", ".join(workloads))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])


def run_race(
    options: argparse.Namespace, time_workload: Callable[[str, int, argparse.Namespace], Iterable[Timing]]
) -> int:
    """Prints a line for each timing, and returns the exit status: 1 if any ratio is below its goal."""
    shortfalls = []
    for name in options.workloads:
        for thread_count in options.threads:
            for timing in time_workload(name, thread_count, options):
                ratio = timing.peer_seconds / timing.seconds
                print(f"{timing.label:18} threads {thread_count}  wilks {timing.seconds * 1e3:9.3f} ms"
                      f"  {timing.peer:28} {timing.peer_seconds * 1e3:9.3f} ms  {ratio:6.1f}x  goal {timing.goal:g}x",
                      flush=True)
                if ratio < timing.goal:
                    shortfalls.append(f"{timing.label}/{thread_count} {ratio:.1f}<{timing.goal:g}")
    print("below the goal: " + ", ".join(shortfalls) if shortfalls else "every goal met")
    return 1 if shortfalls else 0
