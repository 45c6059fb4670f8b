"""Sizes past which an input is refused before it can exhaust the machine."""

from fosr_cli.errors import DataError

MAX_NODES = 100_000_000
# A few bytes of a file can declare any number of nodes, and each then takes about 50 bytes of memory.
MAX_ISOLATED_NODES = 5_000_000
MAX_EDGES = 500_000_000
MAX_ADDED_EDGES = 100_000_000
MAX_FEATURE_VALUES = 1_000_000_000
# Offsets into text are 32-bit.
MAX_TEXT_BYTES = 2_000_000_000
# Compressed data may expand freely up to the first size, and past it by at most the factor.
FREE_EXPANSION_BYTES = 256_000_000
MAX_EXPANSION = 200
MAX_XML_DEPTH = 1_000
MAX_COLUMNS = 10_000


def check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"{count:,} {what} is past the limit of {limit:,}")


def expansion_allowance(compressed_bytes: int) -> int:
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed_bytes)


def check_expansion(expanded_bytes: int, compressed_bytes: int) -> None:
    if expanded_bytes > expansion_allowance(compressed_bytes):
        raise DataError(
            f"it expands past the limit of {MAX_EXPANSION} times its size; "
            "if it is no decompression bomb, decompress it first"
        )
