"""What a header calls the two ends of an edge."""

import re
from collections.abc import Sequence

# These name the ends wherever they stand.
_SURE = [("source", "target"), ("src", "dst"), ("src", "tgt"), ("src", "dest"), ("source", "destination")]
# These also name other things, such as times, so they count only near the left.
_LIKELY = [
    ("from", "to"),
    ("head", "tail"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("subject", "object"),
    ("start", "end"),
    ("row", "col"),
]
_AFFIX = "(?:node|vertex)?(?:id|idx|index|name)?"
_NUMBERED = re.compile("((?:node|vertex|protein|gene|user)(?:id)?|id|var)([1a0])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def known_endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns of the source and the target, if the header has known names for them."""
    names = [plain(name[:60]) for name in header[:200]]
    for words, reach in ((_SURE, len(names)), (_LIKELY, 2)):
        for index, name in enumerate(names[:reach]):
            for first, second in words:
                match = first in name and re.fullmatch(f"({_AFFIX}){first}({_AFFIX})", name)
                if match and (partner := match[1] + second + match[2]) in names:
                    return index, names.index(partner)
    for index, name in enumerate(names[:2]):
        match = _NUMBERED.fullmatch(name)
        if match and (partner := match[1] + chr(ord(match[2]) + 1)) in names[index + 1 : index + 3]:
            return index, names.index(partner)
    return (0, 1) if names[:2] in (["u", "v"], ["i", "j"], ["nodeid", "nodeid"]) else None
