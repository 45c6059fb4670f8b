"""What the names in a header tell about the two ends of an edge, in a text table and a data frame alike."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# On their own, these name the ends wherever they stand.
_SURE = {"source": "target destination dest sink", "src": "dst tgt dest trg"}
# These also name other things, such as times.
_LIKELY = {
    "from": "to",
    "head": "tail",
    "origin": "destination dest",
    "sender": "receiver recipient",
    "parent": "child",
    "subject": "object",
    "start": "end",
    "init": "term",
    "row": "col",
    "citing": "cited",
    "follower": "followee followed",
}
# Words that make a name an id and add nothing else.
_AFFIX = "(?:node|vertex)?(?:id|idx|index|name)?"
_NUMBERED = re.compile("((?:node|vertex|protein|gene|user)(?:id)?|id|var)([1a0])")
_BARE_PAIRS = (["u", "v"], ["i", "j"], ["nodeid", "nodeid"])

# Columns that number or date the rows, and columns that describe something. Neither holds an end.
_COUNTERS = re.compile("|unnamed[0-9]*|index|idx|level0|row|(?:edge|link|row)(?:id|no|number|index)|eid")
_TIMES = re.compile("t|ts|time|timestamp|timestep|date|datetime|year|month|day|hour")
_ATTRIBUTES = re.compile(
    "weights?|label|type|kind|class|category|relation|score|rating|count|value|length|distance|cost|capacity|"
    "degree|age|size|colou?r|lat|latitude|lon|lng|longitude|port|community|cluster|partition"
)
_AXES = (("x", "y"), ("lat", "lon"), ("lat", "lng"), ("latitude", "longitude"))
# The kinds of thing that two-sided tables link. The words of one item may name the same things.
_KINDS = (
    "u user customer client buyer member person student author actor director employee patient player reviewer",
    "i item product movie film book song track album article paper publication document doc page post video game",
    "course event group club company venue project order basket session artist tag topic genre repo",
    "store shop supplier vendor seller merchant",
    "word term keyword skill",
    "drug compound",
    "gene protein",
    "disease",
    "plant",
    "pollinator",
)
_KIND_OF = {word: kind for kind, words in enumerate(_KINDS) for word in words.split()}
# No header puts the ends further right, or has longer names for them.
_MAX_COLUMNS, _MAX_LETTERS = 200, 60


class NamedEnds(NamedTuple):
    columns: tuple[int, int]  # Of the source and the target.
    certain: bool  # False if the columns before them may be the ends, as in `person,company,from,to`.


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_counter_name(name: str) -> bool:
    return bool(_COUNTERS.fullmatch(plain(name)))


def is_time_name(name: str) -> bool:
    return bool(_TIMES.fullmatch(plain(name)))


def is_attribute_name(name: str) -> bool:
    return is_time_name(name) or bool(_ATTRIBUTES.fullmatch(plain(name)))


def are_coordinate_names(names: Sequence[str]) -> bool:
    """Whether the first four names are two points, as in `x1,y1,x2,y2` or `from_lon,from_lat,to_lon,to_lat`."""
    words = list(map(plain, names[:4]))

    def is_point(one: str, other: str) -> bool:
        return any(a in one and one.replace(a, b, 1) == other for axes in _AXES for a, b in (axes, axes[::-1]))

    return len(words) == 4 and is_point(*words[:2]) and is_point(*words[2:])


def known_endpoints(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns of the source and the target, if the names alone settle them."""
    found = named_ends(header)
    return found.columns if found and found.certain else None


def named_ends(header: Sequence[str]) -> NamedEnds | None:
    """Return the columns that are named like the ends, the surest first."""
    header = [name[:_MAX_LETTERS] for name in header[:_MAX_COLUMNS]]
    # Neo4j writes `personId:START_ID(Person)`.
    names = [plain(re.sub(r"^.*:(?=(START|END)_ID)|\(.*\)", "", name)) for name in header]
    if sure := next(_word_pairs(names, _SURE), None):
        return NamedEnds(sure, True)
    # Up to here, no two columns could be the ends instead.
    reach = max(1, next((index for index, name in enumerate(names) if not _is_no_end(name)), 0))
    pairs = [*_word_pairs(names, _LIKELY), *_neighbours(header, names, reach), *_decorated_pairs(header)]
    near = [pair for pair in pairs if min(pair) <= reach]
    return NamedEnds((near or pairs)[0], bool(near)) if pairs else None


def two_sided(source: str, target: str) -> bool:
    """Whether these names are of two kinds of thing, such as `userId` and `movieId`, each with ids of its own."""
    spaces = [re.search(r":(?:START|END)_ID\((.*)\)", name) for name in (source, target)]
    if spaces[0] and spaces[1]:
        return spaces[0][1] != spaces[1][1]
    kinds = {
        _KIND_OF.get(re.sub("s?(?:id|idx|index|name|no)?$", "", plain(name), count=1)) for name in (source, target)
    }
    return len(kinds) == 2 and None not in kinds


def _is_no_end(name: str) -> bool:
    return name == "id" or is_counter_name(name) or is_attribute_name(name)


def _word_pairs(names: list[str], partners: dict[str, str]) -> Iterator[tuple[int, int]]:
    """Yield pairs such as `fromnodeid` and `tonodeid`."""
    for index, name in enumerate(names):
        for word, others in partners.items():
            if word in name and (match := re.fullmatch(f"({_AFFIX}){word}({_AFFIX})", name)):
                wanted = (match[1] + other + match[2] for other in others.split())
                yield from ((index, names.index(partner)) for partner in wanted if partner in names)


def _neighbours(header: list[str], names: list[str], reach: int) -> Iterator[tuple[int, int]]:
    """Yield pairs such as `node1` and `node2`, `u` and `v`, or `user` and `item`."""
    for index, name in enumerate(names[: reach + 1]):
        match = _NUMBERED.fullmatch(name)
        if match and (partner := match[1] + chr(ord(match[2]) + 1)) in names[index + 1 : index + 3]:
            yield index, names.index(partner)
        is_first = index + 1 < len(names) and all(map(_is_no_end, names[:index]))
        if is_first and (names[index : index + 2] in _BARE_PAIRS or two_sided(*header[index : index + 2])):
            yield index, index + 1


def _decorated_pairs(header: list[str]) -> Iterator[tuple[int, int]]:
    """Yield pairs such as `from_stop_id` and `to_stop_id`, but not `from_date` and `to_date`."""
    words = [[word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)] for name in header]
    partners = _SURE | _LIKELY
    for index, own in enumerate(words):
        if len(own) < 2 or any(map(is_attribute_name, own)):
            continue
        for place, word in enumerate(own):
            wanted = ([*own[:place], other, *own[place + 1 :]] for other in partners.get(word, "").split())
            yield from ((index, words.index(partner)) for partner in wanted if partner in words)
