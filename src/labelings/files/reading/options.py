"""The options of `read` that say where the cells are, and which columns the user names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from labelings.checks import whole_number
from labelings.errors import InputError
from labelings.files.reading.grid import listed

Key = str | int
Keys = Key | Iterable[Key]


@dataclass(frozen=True)
class Options:
    header: bool | None
    skip: int | None
    skip_footer: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    sheet: Key | None
    label: Key | None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (None, ".", ","))
        if not isinstance(self.header, bool | None):
            raise InputError(f"header must be True or False, not {self.header!r}. See also skip=.")
        for option in ("separator", "encoding"):
            if not isinstance(text := getattr(self, option), str | None):
                raise InputError(f"{option} must be a string, not {text!r}.")
        for option in ("skip", "skip_footer"):
            if (count := getattr(self, option)) is not None:
                object.__setattr__(self, option, whole_number(option, count))


def check_choice(option: str, value: Any, choices: tuple[str | None, ...]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        allowed = listed([choice for choice in choices if choice])
        raise InputError(f"{option}= (--{option}) must be one of {allowed}, not {value!r}.")


class Finder:
    """Turns names and positions into positions. A name beats a position spelled the same."""

    def __init__(self, names: Sequence[str], noun: str = "column") -> None:
        self.names, self.noun = names, noun
        self.exact: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self.exact.setdefault(name, []).append(position)

    def one(self, key: Any, option: str) -> int:
        spelled = f"{option}= (--{option.replace('one_hot', 'one-hot-columns')})"
        if isinstance(key, bool) or not isinstance(key, str | Integral):
            raise InputError(f"{spelled} takes a {self.noun}'s name or position, not {key!r}.")
        key = str(key) if isinstance(key, str) else int(key)  # NumPy's would print their type
        width = len(self.names)
        found = self.exact.get(key, []) if isinstance(key, str) else []
        if not found and re.fullmatch(r"-?\d{1,18}", str(key)):
            found = [int(key) % width] if -width <= int(key) < width else []
        elif not found and (plain := _plain(str(key))):
            found = [i for i, name in enumerate(self.names) if _plain(name) == plain]
        if len(found) > 1:
            raise InputError(
                f"{key!r} names the {self.noun}s at {', '.join(map(str, found[:12]))}. "
                f"Give {spelled} a position."
            )
        if not found:
            raise InputError(
                f"There is no {self.noun} {key!r} for {spelled}. The {self.noun}s are "
                f"{listed(self.names, 40)}. A position from 0 to {width - 1} also works, and -1 "
                "is the last."
            )
        return found[0]

    def many(self, keys: Any, option: str) -> list[int]:
        """A string that is no column's name may list several, with commas between."""
        found = []
        for key in keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]:
            is_list = isinstance(key, str) and key not in self.exact
            parts = [part.strip() for part in key.split(",")] if is_list else [key]
            found += [self.one(part, option) for part in parts]
        return list(dict.fromkeys(found))


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip("# ")
