"""`fosr measure`, and GTR by sketched resistances."""

import networkx as nx
import numpy as np

import fosr_cli
from benchmarks.harness import FOSR, Bench, clock, command, header, row, timed, times, versus, versus_header
from fosr_cli.api.inputs import as_table
from fosr_cli.core.arrays import Array
from fosr_cli.measures.resistance import grounded
from fosr_cli.methods.base import Job
from fosr_cli.methods.gtr.exact import add_exactly
from fosr_cli.methods.gtr.sketched import add_by_sketch
from fosr_cli.tables.analysed import graph_of

LARGE = "road-ny", "gowalla"


def measure(bench: Bench) -> None:
    cora = bench.largest_component("cora")
    versus_header("NetworkX")
    peer = timed(nx.effective_graph_resistance, nx.Graph(cora.T.tolist()))
    versus("cora: all measures, against total resistance alone", peer, timed(fosr_cli.measure, cora))
    header("whole command", "fosr gap", "fosr measure", "ratio")
    for name in LARGE:
        gap, measures = (command(FOSR, verb, bench.path(name), "--json", runs=2)[0] for verb in ("gap", "measure"))
        row(name, clock(gap), clock(measures), times(measures / gap))


def sketched(bench: Bench) -> None:
    header("k = 50", "share of exact GTR's drop in resistance")
    for name in ("power", "lastfm"):
        job = Job.unrestricted(graph_of([as_table(bench.largest_component(name))]), np.array([50]))
        exact, rough = add_exactly(job), add_by_sketch(job)
        inverse = grounded(job.graph)[0]
        row(name, f"{_drop(inverse, rough) / _drop(inverse, exact):.3f}")
    header("k = 50", "the default", "GTR", "ratio")
    for name in LARGE:
        edges = bench.largest_component(name)
        default, gtr = (timed(fosr_cli.rewire, edges, 50, method) for method in ("fosr", "gtr"))
        row(name, clock(default), clock(gtr), times(gtr / default))


def _drop(inverse: Array, added: Array) -> float:
    """Return the fall in the trace of the pseudo-inverse, by Woodbury's formula."""
    potentials = inverse[:, added[:, 0]] - inverse[:, added[:, 1]]
    potentials -= potentials.mean(0)
    capacitance = np.eye(len(added)) + potentials[added[:, 0]] - potentials[added[:, 1]]
    return float(np.linalg.solve(capacitance, potentials.T @ potentials).trace())
