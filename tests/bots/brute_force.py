"""Two-player Snowman solved the slow way, sharing no code with the package.

The rules are read afresh in plain Python. Every reachable position is listed, and all are
re-estimated together until nothing changes. A position is (seat to roll, p0's parts, p1's parts).
"""

from functools import cache

import numpy as np


class BruteForce:
    def __init__(self, options, start):
        self.length, self.suns = options["circuit_length"], set(options["suns"])
        self.gate = 0 if options["variant"] == "piggyback" else self.length
        self.assemble_first = options["assemble_first"]
        self.home = (self.length + 4,) * 3
        self.squares, self.results = cache(self._squares), cache(self._results)
        self.positions, self.index = [start], {start: 0}
        self.chances = self._iterate(self._explore())

    def moves(self, position, roll):
        """For each part that may move, the position that follows."""
        seat, *parts = position
        results = self.results(seat, parts[seat], self.squares(1 - seat, parts[1 - seat]), roll)
        return {
            part: (1, after, parts[1]) if seat == 0 else (0, parts[0], after)
            for part, after in results.items()
        }

    def chance(self, position):
        """The winning chance of the seat to roll."""
        return self.chances[self.index[position]]

    def _square(self, seat, progress):
        if 1 <= progress <= self.length:
            return (progress - 1 + seat * self.length // 2) % self.length
        return None

    def _squares(self, seat, parts):
        return frozenset(self._square(seat, progress) for progress in parts) - {None}

    def _results(self, seat, parts, taken, roll):
        results = {part: self._move(seat, parts, taken, part, roll) for part in range(3)}
        legal = {part: after for part, after in results.items() if after}
        urgent = {
            p: after for p, after in legal.items() if self._square(seat, parts[p]) in self.suns
        }
        return urgent or legal

    def _move(self, seat, parts, taken, part, roll):
        origin = parts[part]
        unit = [part] if origin == 0 else [p for p in range(3) if parts[p] == origin]
        if unit[0] != part or (origin == 0 and part > 0 and parts[part - 1] <= self.gate):
            return None
        target = origin + roll
        if target > (parts[part - 1] if part else self.home[0]):
            return None
        if self.assemble_first and target == self.home[0] and len(unit) < 3:
            return None
        while self._square(seat, target) in taken:
            target += 1
        after = [target if p in unit else parts[p] for p in range(3)]
        if self._square(seat, target) in self.suns:
            barred = self.suns | taken | {None}
            free = [p for p in range(origin, target) if self._square(seat, p) not in barred]
            if not free:
                return None
            after[unit[-1]] = free[-1]
        return tuple(after)

    def _explore(self):
        """Give [position, roll, choice] -> position, repeating choices where there are few."""
        successors = []
        for position in self.positions:  # which grows as we go
            passed = (1 - position[0], *position[1:])
            for roll in (1, 2, 3):
                choices = [] if self.home in position else [*self.moves(position, roll).values()]
                for after in ((choices or [passed]) * 3)[:3]:
                    if after not in self.index:
                        self.index[after] = len(self.positions)
                        self.positions.append(after)
                    successors.append(self.index[after])
        return np.reshape(successors, (-1, 3, 3))

    def _iterate(self, successors):
        over = np.array([self.home in position for position in self.positions])
        by_choice = np.ascontiguousarray(successors.T)
        chances = np.where(over, 0.0, 0.5)
        for _ in range(1000):
            before = chances
            chances = np.where(over, 0.0, 1 - before[by_choice].min(axis=0).mean(axis=0))
            if abs(chances - before).max() < 1e-9:
                return chances
        raise AssertionError("the estimates swing for ever: choose a board without standoffs")
