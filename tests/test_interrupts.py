"""Signals, in real processes. Each command is kept busy for ever, so only a signal can end it."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import pytest
from oracles import SAMPLES

from fosr_cli.cli.main import COMMANDS
from fosr_cli.methods import METHODS

if not hasattr(os, "fork"):
    pytest.skip("needs POSIX signals", allow_module_level=True)

KARATE = str(SAMPLES / "karate.graphml")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PRELUDE = """
import ctypes, itertools, os, sys, time
from fosr_cli.cli.main import main

def ready():
    os.write(2, b"%d\\n" % os.getpid())

def deaf(*arguments, **options):
    ready()
    sum(itertools.repeat(0))  # Like LAPACK, it neither looks for signals nor lets another thread run.
"""
# Once the output is reserved, and about to be written.
DEAF_WRITER = "from fosr_cli.formats.staging import Sink; Sink.stream = deaf"


@pytest.fixture(autouse=True)
def an_old_output(fosr):
    """It must come through untouched and alone."""
    Path("out").mkdir()
    Path("out/old.txt").write_text("old")
    yield
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"old.txt": "old"}


@contextmanager
def busy(patch, *arguments, ignoring=()):
    """Start a command, and wait until the patch calls `ready`."""

    def set_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

    line = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", f"{PRELUDE}\n{patch}\nmain()", *arguments]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, preexec_fn=set_signals, start_new_session=True, bufsize=0, **pipes) as process:
        try:
            process.worker = int(process.stderr.readline())
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def outcome(process):
    """The pipes close only when every process that the command started is gone."""
    printed, messages = process.communicate(timeout=60)
    return process.returncode, printed.decode(), messages.decode()


@pytest.mark.parametrize(("method", "number"), list(zip(METHODS, cycle(SIGNALS))))
def test_every_method_stops(method, number):
    patch = f"""
from dataclasses import replace
from fosr_cli.methods import METHODS
method = METHODS["{method}"]
def again_and_again(job, **parameters):
    ready()
    while True:
        method.run(job, **parameters)
METHODS["{method}"] = replace(method, run=again_and_again)
"""
    with busy(patch, "rewire", KARATE, "-m", method, "-q", "-o", "out/old.txt") as process:
        process.send_signal(number)
        assert outcome(process) == (128 + number, "", "")


WRITING = {
    "rewire": [str(SAMPLES / "rings"), "-q", "-k", "0", "-o", "out/new/"],
    "gap": [KARATE, "--cut", "out/old.txt"],
    "curvature": [KARATE, "-o", "out/old.txt"],
    "measure": [KARATE, "--json"],
    "compare": [KARATE, "-m", "random", "--json"],
    "smoothing": [KARATE, "--json"],
    "generate": ["tree", "-o", "out/old.txt"],
}


@pytest.mark.parametrize(
    ("command", "number"), [pair for pair in zip(COMMANDS, cycle(SIGNALS)) if pair[0] != "evaluate"]
)
def test_every_command_stops_inside_a_native_call(command, number):
    with busy(DEAF_WRITER, command, *WRITING[command]) as process:
        process.send_signal(number)
        assert outcome(process) == (128 + number, "", "")


def test_ctrl_c_is_not_lost_in_a_callback_from_native_code():
    patch = """
from fosr_cli.formats.staging import Sink
def compile_and_carry_on(*arguments):
    ctypes.CFUNCTYPE(None)(lambda: (ready(), time.sleep(600)))()
    print("carried on", flush=True)
Sink.stream = compile_and_carry_on
"""
    with busy(patch, "generate", *WRITING["generate"]) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert outcome(process) == (130, "", "")


def test_a_command_that_hears_unwinds_and_ends_its_workers():
    patch = """
import joblib
from fosr_cli.formats.staging import Sink
def train(*arguments):
    try:
        for _ in joblib.Parallel(2, return_as="generator")(joblib.delayed(time.sleep)(n) for n in (0, 600, 600)):
            ready()
    finally:
        print("finished rows")
Sink.stream = train
"""
    with busy(patch, "generate", *WRITING["generate"]) as process:
        process.terminate()
        assert outcome(process) == (143, "finished rows\n", "")


def test_a_hangup_is_ignored_under_nohup():
    with busy(DEAF_WRITER, "generate", *WRITING["generate"], ignoring=[signal.SIGHUP]) as process:
        process.send_signal(signal.SIGHUP)
        process.terminate()
        assert outcome(process) == (143, "", "")


def test_work_that_the_system_kills_is_reported():
    with busy(DEAF_WRITER, "generate", *WRITING["generate"]) as process:
        os.kill(process.worker, signal.SIGKILL)
        status, _, messages = outcome(process)
    assert status == 137 and "may be out of memory" in messages


def test_the_work_does_not_outlive_a_killed_command():
    patch = "from fosr_cli.formats.staging import Sink; Sink.stream = lambda sink: (ready(), time.sleep(600))"
    with busy(patch, "generate", *WRITING["generate"]) as process:
        process.kill()
        assert outcome(process) == (-signal.SIGKILL, "", "")
