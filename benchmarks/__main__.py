"""Time fosr beside its peers, and print the ratios as Markdown tables."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Missing

PEERS = {
    "fosr": "kedar2/FoSR",
    "gtr": "blackmit/gtr_rewiring",
    "borf": "hieubkvn123/revisiting-gnn-curvature",
    "laser": "Fedzbar/laser-release",
    "braess": "RelationalML/SpectralPruningBraess",
}
SECTIONS = {
    "quality": "quality",
    "exchange": "exchange",
    "exchange_unfamiliar": "exchange",
    "components": "quality",
    "budgets": "budgets",
    "rounds": "budgets",
    "allowed": "budgets",
    "fosr": "speed",
    "datasets": "speed",
    "gap": "speed",
    "methods": "speed",
    "proxy_delete": "speed",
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
    "dropout": "training",
    "molecule_accuracy": "training",
    "estimates": "paper",
    "growth": "paper",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", type=Path, help="a folder with graphs/ and datasets/")
    for peer, repository in PEERS.items():
        parser.add_argument(f"--{peer}-peer", dest=peer, type=Path, help=f"a checkout of github.com/{repository}")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is named {name}")
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.data, {peer: getattr(arguments, peer) for peer in PEERS}, Path(scratch))
            try:
                getattr(import_module(f"benchmarks.{SECTIONS[name]}"), name)(bench)
            except (Missing, ModuleNotFoundError) as error:
                print(f"Skipped: {error}")


if __name__ == "__main__":
    main()
