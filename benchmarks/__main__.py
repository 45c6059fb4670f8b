"""Time fosr beside its peers, and print the ratios as Markdown tables."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Missing

SECTIONS = {
    "quality": "quality",
    "exchange": "exchange",
    "exchange_unfamiliar": "exchange",
    "fosr": "speed",
    "datasets": "speed",
    "gap": "speed",
    "methods": "speed",
    "ollivier": "local_methods",
    "borf": "local_methods",
    "laser": "local_methods",
    "large": "commands",
    "files": "commands",
    "reading": "reading",
    "startup": "commands",
    "molecules": "commands",
    "ogb": "folders",
    "inputs": "inputs",
    "doors": "coverage",
    "unfamiliar": "coverage",
    "measure": "resistance",
    "sketched": "resistance",
    "training": "training",
    "node_training": "training",
    "training_parts": "training",
    "molecule_accuracy": "training",
    "estimates": "paper",
    "growth": "paper",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", type=Path, help="a folder with graphs/ and datasets/")
    parser.add_argument("--fosr-peer", type=Path, help="a checkout of github.com/kedar2/FoSR")
    parser.add_argument("--gtr-peer", type=Path, help="a checkout of github.com/blackmit/gtr_rewiring")
    parser.add_argument("--borf-peer", type=Path, help="a checkout of github.com/hieubkvn123/revisiting-gnn-curvature")
    parser.add_argument("--laser-peer", type=Path, help="a checkout of github.com/Fedzbar/laser-release")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is named {name}")
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.data, arguments.fosr_peer, arguments.gtr_peer, Path(scratch))
            bench.borf_peer, bench.laser_peer = arguments.borf_peer, arguments.laser_peer
            try:
                getattr(import_module(f"benchmarks.{SECTIONS[name]}"), name)(bench)
            except (Missing, ModuleNotFoundError) as error:
                print(f"Skipped: {error}")


if __name__ == "__main__":
    main()
