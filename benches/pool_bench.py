"""Times ndpool's pooling beside its peers and the streaming limit, and prints Markdown tables."""

import argparse
import re
from importlib import import_module

from harness import machine, print_table
from pooling import against_itself, against_peers, cliffs, shapes

DEFAULT_TABLES = ["last", "flat", "first", "backward", "threads"]
ALL_TABLES = [*against_peers.TABLES, *against_itself.TABLES, *against_itself.NARROW_TABLES, "cliffs", "sweep"]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = f"all, or some of: {' '.join(ALL_TABLES)} (default: {' '.join(DEFAULT_TABLES)})"
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=tables)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the rows whose name matches")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--odd", action="store_true", help="the made-up shapes, in place of the 20 workloads")
    source.add_argument("--random", type=int, metavar="COUNT", help="that many random shapes")
    source.add_argument("--shape", action="append", type=shapes.parse, help="your own, as 'max 1 64 56x56 k3 s2 p1'")
    parser.add_argument("--seed", type=int, default=0, help="of the random shapes")
    peers = ",".join(against_peers.PEERS)
    parser.add_argument("--peers", default=peers, help=f"some of {peers}; or native (the first two); or none")
    parser.add_argument("--alternate", action="store_true", help="another shape in each call, as in a network")
    parser.add_argument("--seconds", type=float, default=0.2, help="the time to spend on a row (default: 0.2)")
    parser.add_argument("--chart", metavar="FILE.svg", help="also draw the speed-ups")
    given = parser.parse_args()

    given.tables = ALL_TABLES if given.tables == ["all"] else given.tables or DEFAULT_TABLES
    groups = {"native": ["oneDNN", "XNNPACK"], "none": []}
    given.peers = groups.get(given.peers, given.peers.split(","))
    if unknown := {*given.tables} - {*ALL_TABLES} | {*given.peers} - {*against_peers.PEERS}:
        parser.error(f"no such table or peer: {', '.join(sorted(unknown))}")
    return given


def main() -> None:
    given = options()
    listed = shapes.ODD_SHAPES if given.odd else shapes.WORKLOADS
    listed = given.shape or (shapes.random_shapes(given.seed, given.random) if given.random else listed)
    chosen = [shape for shape in listed if re.search(given.only, shape.name)]
    print(machine())
    measured = {}
    for name in given.tables:
        if name in against_peers.TABLES:
            title, task = against_peers.TABLES[name]
            measure = against_peers.alternating if given.alternate else against_peers.repeating
            width = max((len(shape.name) for shape in chosen), default=0)
            timed = measure(chosen, task, given.peers, given.seconds)
            measured[title] = against_peers.print_against_peers(title, timed, width)
        elif name in against_itself.NARROW_TABLES:
            against_itself.print_narrow(chosen, against_itself.NARROW_TABLES[name], given.seconds)
        elif name == "cliffs":
            cliffs.print_known(given.seconds)
        elif name == "sweep":
            cliffs.print_sweep(chosen, given.seconds)
        else:
            title, comparisons = against_itself.TABLES[name]
            rows = [row for row in comparisons() if re.search(given.only, row[0])]
            against_itself.print_against_itself(title, rows, given.seconds)
    if summaries := [(title, *against_peers.summary(rows)) for title, rows in measured.items() if rows]:
        print_table("Summary", ("pass", "median", "worst", "on", "ours/limit"), summaries, 44)
    if given.chart:
        import_module("pooling.chart").write_chart(given.chart, machine(), measured)


if __name__ == "__main__":
    main()
