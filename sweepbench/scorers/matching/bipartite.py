"""Maximum bipartite matching, for lists that may come in any order."""

from collections.abc import Sequence


def pair_up(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """Give as many seekers as possible one of their options each, no option twice.

    Returns the option by the seeker's position. Where not all can be served, earlier seekers are.
    """
    chosen: dict[int, int] = {}
    holders: dict[int, int] = {}
    for seeker in range(len(options)):
        for moved, option in _moves(seeker, options, chosen, holders):
            chosen[moved] = option
            holders[option] = moved
    return chosen


def _moves(
    newcomer: int, options: Sequence[Sequence[int]], chosen: dict[int, int], holders: dict[int, int]
) -> list[tuple[int, int]]:
    """The shortest chain of (seeker, new option) that makes room for the newcomer, if any."""
    wanted_by: dict[int, int] = {}
    queue = [newcomer]
    for seeker in queue:
        for option in options[seeker]:
            if option in wanted_by:
                continue
            wanted_by[option] = seeker
            if option in holders:
                queue.append(holders[option])
                continue
            chain = [(seeker, option)]
            while (last := chain[-1][0]) != newcomer:
                chain.append((wanted_by[chosen[last]], chosen[last]))
            return chain
    return []
