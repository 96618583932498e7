"""How long a network's draws may take. Many draws may take longer, if each is quick."""

from labelings.work import AFFORDABLE, HOPELESS, Work

_QUICK_DRAW: Work = 0.005
_BEARABLE_DRAW: Work = 0.2


def is_affordable(work: Work, size: int) -> bool:
    """Whether `"auto"` may take so much work for so many draws."""
    return work <= max(AFFORDABLE, size * _QUICK_DRAW)


def is_bearable(work: Work, size: int) -> bool:
    """The same, where the alternative is a far weaker promise."""
    return work <= max(5 * AFFORDABLE, size * _BEARABLE_DRAW)


def is_hopeless(work: Work, size: int, *, bearable: bool = False) -> bool:
    """Whether to refuse a method that was named. What `"auto"` may take is never refused."""
    return work > HOPELESS and not (is_bearable if bearable else is_affordable)(work, size)
