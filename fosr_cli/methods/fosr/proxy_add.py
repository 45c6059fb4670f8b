"""Proxy add (Jamadandi, Rubio-Madrigal and Burkholz, NeurIPS 2024): FoSR's loop with another score."""

from functools import partial

from fosr_cli.methods.base import Method
from fosr_cli.methods.fosr.greedy import add_greedily
from fosr_cli.methods.fosr.rule import PROXY

METHOD = Method("proxy-add", "Proxy add", partial(add_greedily, rule=PROXY), obeys_allowed=True)
