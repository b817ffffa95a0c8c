"""A sequence of stimuli that are drawn only when they are needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from percept_utils.images import Image


@dataclass(frozen=True)
class Series:
    """`count` images, of which number `i` is `draw(i)`. It holds none of them in memory."""

    count: int
    draw: Callable[[int], Image]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Image:
        return self.draw(range(self.count)[index])

    def __iter__(self) -> Iterator[Image]:
        return map(self.draw, range(self.count))
