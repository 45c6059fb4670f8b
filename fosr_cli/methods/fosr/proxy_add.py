"""Proxy add (Jamadandi, Rubio-Madrigal and Burkholz, NeurIPS 2024): FoSR's loop with another score."""

from functools import partial

from fosr_cli.methods.base import Method
from fosr_cli.methods.fosr.greedy import PROXY, add_greedily

# Maximising (f_u - f_v)² - gap (f_u² + f_v²) is minimising f_u f_v - (1 - gap)(f_u² + f_v²) / 2.
METHOD = Method("proxy-add", "Proxy add", partial(add_greedily, rule=PROXY), obeys_allowed=True)
