"""The same molecules as an OGB folder and as a TU folder."""

import shutil
from pathlib import Path

from benchmarks.harness import FOSR, SAMPLES, Bench, clock, command, header, row, times
from fosr_cli import read, rewire
from fosr_cli.core.arrays import owners
from fosr_cli.formats.folders.writing import lines


def ogb(bench: Bench, sizes: tuple[int, ...] = (100_000, 1_000_000)) -> None:
    """The sample molecules, repeated, with their atom and bond features and labels. Whole commands."""
    header("molecules, k = 10", "TU", "OGB", "OGB's share of the time", "of the memory")
    for size in sizes:
        folder = bench.scratch / str(size)
        count = _write_both(folder, size)
        tu, ours = (
            command(FOSR, "rewire", folder / name, "-q", "-o", folder / f"{name}_out", runs=1) for name in ("tu", "ogb")
        )
        cells = (f"{clock(seconds)}, {peak:,.0f} MB" for seconds, peak in (tu, ours))
        row(f"{count:,}", *cells, times(ours[0] / tu[0]), times(ours[1] / tu[1]))
        shutil.rmtree(folder)


def _write_both(folder: Path, size: int) -> int:
    """Write at least `size` molecules to ogb/ and tu/, and return how many."""
    (folder / "ogb/raw").mkdir(parents=True)
    rewire(SAMPLES / "molecules", 0, no_relation=True).save(folder / "tu", "tu")
    one = read(folder / "tu")
    graphs = len(one.ptr) - 1
    copies = -(-size // graphs)
    for path in (SAMPLES / "molecules/raw").iterdir():  # Gzip files put end to end are one gzip file.
        (folder / "ogb/raw" / path.name).write_bytes(path.read_bytes() * copies)
    counting = {"A": (one.ends + 1, one.num_nodes), "graph_indicator": (owners(one.ptr) + 1, graphs)}
    for path in (folder / "tu").iterdir():
        text, part = path.read_bytes(), path.stem.removeprefix("molecules_")
        with path.open("wb") as stream:
            for copy in range(copies):
                stream.writelines(
                    lines(counting[part][0] + copy * counting[part][1], ", ") if part in counting else [text]
                )
    return graphs * copies
