"""From what a session is to measure, to the screens that a person is shown. No state here.

Each of an item's stimuli is equally likely in each of its ratings, and items that are rated equally
often get the same contents, as far as they have them.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, TypeVar

import attrs

from .stimuli import Items

T = TypeVar("T")


@attrs.frozen
class Credit:
    """Whose rating one of a screen's answers is. Items with the same stimulus share its answer."""

    item: str
    #: Which of the screen's answers.
    position: int = 0
    #: Ratings with the same number are compared with each other.
    match: int = 0
    #: In a choice, the item that is shown second.
    rival: str | None = None
    #: Of an item that is on every screen, and no arm of the run.
    role: str | None = None


@attrs.frozen
class Screen:
    """What one task shows."""

    #: The stimuli, in the order shown.
    keys: Sequence[str]
    credits: Sequence[Credit]
    content: str = ""

    @property
    def size(self) -> int:
        """How many answers it takes."""
        return len({credit.position for credit in self.credits})

    @property
    def items(self) -> set[str]:
        return {item for credit in self.credits for item in (credit.item, credit.rival) if item}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Screen:
        credits = [Credit(**credit) for credit in stored["credits"]]
        return cls(stored["keys"], credits, stored["content"])


@attrs.frozen
class _Pick:
    item: str
    key: str
    content: str
    match: int
    role: str | None = None


class Arranger:
    """`same_content` is whether two ratings may be compared only if their content is the same."""

    def __init__(self, items: Items, per_screen: int, same_content: bool) -> None:
        self._contents, self._per_screen = items.contents, per_screen
        self._same_content, self._roles = same_content, items.roles
        #: For each item, the keys of its stimuli on each content that it has.
        self._keys: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, content in items.contents.items():
            for item, listed in content.stimuli.items():
                self._keys[item][name] = [stimulus.key for stimulus in listed]
        #: A content as often as the most stimuli that one item has on it.
        self._places = [
            (name, number)
            for name, content in items.contents.items()
            for number in range(max(map(len, content.stimuli.values())))
        ]

    def most_ratings(self, item: str) -> int:
        return sum(map(len, self._keys[item].values()))

    def most_choices(self, one: str, other: str) -> int:
        ours, theirs = self._keys[one], self._keys[other]
        return sum(len(ours[name]) * len(theirs[name]) for name in ours.keys() & theirs.keys())

    def strangers(self) -> tuple[str, str] | None:
        """Two items that have no content in common, if there are any."""
        kinds = {frozenset(contents): item for item, contents in self._keys.items()}
        apart = (pair for pair in combinations(kinds, 2) if pair[0].isdisjoint(pair[1]))
        return next(((kinds[one], kinds[other]) for one, other in apart), None)

    def ratings(self, counts: Mapping[str, int], dice: random.Random) -> list[Screen]:
        """The screens on which each item is rated this often."""
        places = _shuffled(range(len(self._places)), dice)
        picks = [pick for item in counts for pick in self._picks(item, counts[item], places, dice)]
        if self._per_screen == 1:
            alike = _grouped((pick.key, pick) for pick in picks)
            screens = (_screen([group]) for group in alike)
            return _spread(((screen.credits[0].item, screen) for screen in screens), dice)
        together = _grouped(((pick.content, pick.match), pick) for pick in picks)
        return _shuffled((each for group in together for each in self._split(group, dice)), dice)

    def choices(self, counts: Mapping[tuple[str, str], int], dice: random.Random) -> list[Screen]:
        """The screens on which each pair is judged this often."""
        screens = []
        for pair, count in counts.items():
            ours, theirs = (self._keys[item] for item in pair)
            possible = [
                (name, keys) for name in ours for keys in product(ours[name], theirs.get(name, ()))
            ]
            for name, keys in dice.sample(possible, count):
                side = dice.randrange(2)
                credit = Credit(pair[side], rival=pair[1 - side])
                screens.append((pair, Screen([keys[side], keys[1 - side]], [credit], name)))
        return _spread(screens, dice)

    def _picks(
        self, item: str, count: int, places: Sequence[int], dice: random.Random
    ) -> Iterator[_Pick]:
        """The item's stimuli at the first `count` of these places at which it has one.

        Where any two ratings may be compared, each item's first are, then their second, and so on.
        That compares the same content if both have it, and leaves no rating without a partner.
        """
        keys = {name: _shuffled(listed, dice) for name, listed in self._keys[item].items()}
        rank = 0
        for place in places:
            if rank == count:
                return
            name, number = self._places[place]
            if number < len(keys.get(name, ())):
                yield _Pick(item, keys[name][number], name, place if self._same_content else rank)
                rank += 1

    def _split(self, picks: Sequence[_Pick], dice: random.Random) -> list[Screen]:
        """As few screens as hold these, and of even size. Each has every item with a role."""
        alike = _shuffled(_grouped((pick.key, pick) for pick in picks), dice)
        count = -(-len(alike) // (self._per_screen - len(self._roles)))
        return [_screen(self._with_roles(alike[start::count], dice)) for start in range(count)]

    def _with_roles(self, groups: list[list[_Pick]], dice: random.Random) -> list[list[_Pick]]:
        if not self._roles:
            return groups
        picks, first = [pick for group in groups for pick in group], groups[0][0]
        for item, listed in self._contents[first.content].on_every_screen.items():
            key = dice.choice(listed).key
            picks.append(attrs.evolve(first, item=item, key=key, role=self._roles[item]))
        return _shuffled(_grouped((pick.key, pick) for pick in picks), dice)


def _screen(groups: Sequence[Sequence[_Pick]]) -> Screen:
    """Each group is the picks of one stimulus."""
    credits = [
        Credit(pick.item, position, pick.match, role=pick.role)
        for position, group in enumerate(groups)
        for pick in group
    ]
    return Screen([group[0].key for group in groups], credits, groups[0][0].content)


def _spread(owned: Iterable[tuple[Hashable, Screen]], dice: random.Random) -> list[Screen]:
    """A random order in which each owner's screens are spread from the start to the end."""
    timed = [
        ((number + dice.random()) / len(group), screen)
        for group in _grouped(owned)
        for number, screen in enumerate(_shuffled(group, dice))
    ]
    return [screen for _, screen in sorted(timed, key=lambda pair: pair[0])]


def _grouped(named: Iterable[tuple[Hashable, T]]) -> list[list[T]]:
    groups = defaultdict(list)
    for name, each in named:
        groups[name].append(each)
    return list(groups.values())


def _shuffled(things: Iterable[T], dice: random.Random) -> list[T]:
    listed = list(things)
    dice.shuffle(listed)
    return listed
