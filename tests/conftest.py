import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

ROOT = Path(__file__).parent.parent

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def compiled_kernels(monkeypatch):
    monkeypatch.setattr("fosr_cli.core.compiled.interpreted_steps_left", 0)
    monkeypatch.setattr("fosr_cli.core.parallel.WORTH_SECONDS", 0)


@pytest.fixture
def interpreted(monkeypatch):
    """Call it to run kernels as plain Python, which checks every index."""
    return lambda: monkeypatch.setattr("fosr_cli.core.compiled.interpreted_steps_left", float("inf"))


@pytest.fixture
def fosr(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit status."""
    from fosr_cli.cli.main import fosr as command

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(command, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        result.messages = " ".join(result.stderr.split())
        if "--json" in arguments and status == 0:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
