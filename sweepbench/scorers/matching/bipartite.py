"""Maximum bipartite matching, for lists that may come in any order."""

from collections.abc import Sequence


def pair_up(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """Give as many rows as possible one of their options each, no option twice.

    Returns the option by the row's position. Where not all can have one, earlier rows come first.
    """
    chosen: dict[int, int] = {}
    holders: dict[int, int] = {}
    for row in range(len(options)):
        for moved, option in _augmenting_path(row, options, chosen, holders):
            chosen[moved] = option
            holders[option] = moved
    return chosen


def _augmenting_path(
    new_row: int, options: Sequence[Sequence[int]], chosen: dict[int, int], holders: dict[int, int]
) -> list[tuple[int, int]]:
    """The shortest augmenting path from the new row, as (row, new option) pairs, if any."""
    wanted_by: dict[int, int] = {}
    queue = [new_row]
    for row in queue:
        for option in options[row]:
            if option in wanted_by:
                continue
            wanted_by[option] = row
            if option in holders:
                queue.append(holders[option])
                continue
            chain = [(row, option)]
            while (last := chain[-1][0]) != new_row:
                chain.append((wanted_by[chosen[last]], chosen[last]))
            return chain
    return []
