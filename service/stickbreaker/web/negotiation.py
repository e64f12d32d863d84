"""Choosing the reply format from `Accept` (RFC 9110, section 12.5.1)."""

import re
from functools import lru_cache
from typing import NamedTuple

from stickbreaker.web.problems import ProblemError

_QUALITY = re.compile(r";\s*q=([01](?:\.\d*)?|\.\d+)")
_NARROW = re.compile(r';\s*layout="?narrow"?\s*(?:;|$)')


class Wanted(NamedTuple):
    """`is_narrow` asks for a picture that suits a phone, as in `image/png; layout=narrow`."""

    media_type: str
    is_narrow: bool


@lru_cache(maxsize=128)
def choose(accept: str, offered: tuple[str, ...]) -> Wanted:
    """The best format by quality, then by how exactly it was named, then by the order asked in."""
    asked, narrow = {}, set()
    for position, item in enumerate((accept.strip().lower() or "*/*").split(",")):
        name, quality = item.partition(";")[0].strip(), _QUALITY.search(item)
        asked[name] = (float(quality[1]) if quality else 1.0, -position)
        if _NARROW.search(item):
            narrow.add(name)

    def preference(media_type: str) -> tuple[float, int, int]:
        for vagueness, name in enumerate((media_type, media_type.split("/")[0] + "/*", "*/*")):
            if name in asked:
                return asked[name][0], -vagueness, asked[name][1]
        return 0, 0, 0

    best = max(offered, key=preference)
    if preference(best)[0] == 0:
        raise ProblemError("not-acceptable", f"Set Accept to one of {', '.join(offered)}.")
    return Wanted(best, best in narrow)
