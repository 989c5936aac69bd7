"""Times the wilks command from file to JSON, beside the fastest peer's reader and fitter on as many threads."""

import argparse
import sys
from pathlib import Path
from typing import Iterator

from measurement import PEERS_DIRECTORY, SCRIPT_DIRECTORY, Timing, add_race_arguments, run_race, run_timer, time_command
from model_workloads import MODEL_WORKLOADS
from workloads import write_csv

PYTHON_WORKLOADS = ("multinomial", "negative-binomial", "zero-inflated")  # The others' fastest peer is in R.


def time_workload(name: str, thread_count: int, options: argparse.Namespace) -> Iterator[Timing]:
    workload = MODEL_WORKLOADS[name]
    table = write_csv(name, options.seed, workload.row_count, workload.make_columns)
    subcommand, formula, *arguments = workload.arguments
    seconds, criterion = time_command(
        [options.command.resolve(), subcommand, formula, table, *arguments, "--threads", str(thread_count)], 3)
    for key in workload.criterion_path:
        criterion = criterion[key]

    interpreter, script = (("py/bin/python", "time_model_peers.py") if name in PYTHON_WORKLOADS else
                           ("r-models/bin/Rscript", "time_model_peers.R"))
    peers = run_timer([PEERS_DIRECTORY / interpreter, SCRIPT_DIRECTORY / script, table, name, str(thread_count)],
                      thread_count)
    peer = min(peers, key=lambda key: peers[key]["seconds"])
    if abs(criterion / peers[peer]["criterion"] - 1) > workload.tolerance:
        sys.exit(f"{name}: wilks reached {criterion}, {peer} {peers[peer]['criterion']}")
    yield Timing(name, seconds, peer, peers[peer]["seconds"], workload.goal)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the built wilks")
    add_race_arguments(parser, MODEL_WORKLOADS)
    return run_race(parser.parse_args(), time_workload)


sys.exit(main())
