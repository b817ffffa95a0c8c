"""Read a model's stages over a set of stimuli, and reduce them as they stream past."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from percept_utils import checks
from percept_utils.networks._fast import bottlenecks
from percept_utils.networks._fast.boxed import Backgrounds, Boxed
from percept_utils.networks._fast.boxes import Box
from percept_utils.networks.batches import BoxBudget, Stimuli, batches
from percept_utils.networks.stages import Stage, reading
from percept_utils.networks.transfers import to_device
from percept_utils.precision import full_precision

MAX_KEPT_BYTES = 16 * 2**30
BATCH_SIZES = {"cpu": 8, "cuda": 64}


class Reducer(Protocol):
    def add(self, layer: str, first: int, values: Tensor) -> None:
        """Take in one layer for the stimuli from number `first` on. Keep no view of `values`."""


R = TypeVar("R", bound=Reducer)


class _AllRead(Exception):
    """Ends a pass once the last wanted stage has been read."""


class _NeedsDense(Exception):
    """The model did something that only an ordinary tensor allows."""


class Network:
    """A model with named stages. `networks.load` makes one."""

    def __init__(
        self,
        name: str,
        model: nn.Sequential,
        stages: list[Stage],
        weights_hash: str,
        device: str | None = None,
        is_known: bool = False,
    ) -> None:
        self.name = name
        #: Names the weights as they were loaded. `hash_weights` follows later edits.
        self.weights_hash = weights_hash
        self._loaded = _digest(model)
        self._watchers: list[Callable[[Stimuli], object]] = []
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.batch_size = BATCH_SIZES.get(self.device.type, 8)
        #: Where stimuli differ only in a box, recompute only what that box can reach.
        self.use_patches = True
        # Another model may call .view(), which channels-last tensors do not allow.
        self._format = torch.channels_last if is_known else torch.contiguous_format
        self.model = model.to(self.device, memory_format=self._format)  # type: ignore[call-overload]
        if is_known:
            bottlenecks.install(self.model)
        self._budget = _budget_for(model, self.device, is_known)
        #: Stage names in order of computation. `data`, the image, is read only on request.
        self.layers = [stage.name for stage in stages]
        self.stages = {s.name: s for s in [Stage("data", "data", model, at_input=True), *stages]}

    def __repr__(self) -> str:
        return f"<Network {self.name}: {len(self.layers)} stages on {self.device}>"

    def hash_weights(self) -> str:
        """A hash of the parameters and buffers as they are now: `weights_hash`, until edited."""
        now = self._loaded if self.device.type == "meta" else _digest(self.model)
        return self.weights_hash if now == self._loaded else now

    @property
    def is_edited(self) -> bool:
        """Whether the weights differ from those that were loaded."""
        return self.hash_weights() != self.weights_hash

    @contextmanager
    def watching(self, callback: Callable[[Stimuli], object]) -> Iterator[None]:
        """Inside this block, `reduce` first calls `callback(stimuli)`, which may raise."""
        self._watchers.append(callback)
        try:
            yield
        finally:
            self._watchers.pop()

    def activations(
        self, batch: Stimuli, layers: Iterable[str] | None = None
    ) -> dict[str, NDArray[np.float32]]:
        """Every unit's value for each of N images: {layer: N x ...}, channels first."""
        return self.reduce(batch, lambda: _Keeper(len(batch)), layers).kept

    def reduce(
        self,
        stimuli: Stimuli,
        start: Callable[[], R],
        layers: Iterable[str] | None = None,
        run: int | None = None,
    ) -> R:
        """Show every stage of every stimulus to the reducer that `start` makes, and return it.

        When the GPU runs out of memory, this halves `batch_size` and starts a new reducer.
        `run` is a hint for speed: the stimuli come in runs of so many that are nearly alike.
        """
        for callback in self._watchers:
            callback(stimuli)
        stages = self.select(layers)
        use_boxes = self.use_patches
        while True:
            try:
                with torch.inference_mode(), full_precision():
                    return self._stream(stimuli, start(), stages, use_boxes, run)
            except _NeedsDense:
                use_boxes = False
                continue
            except torch.OutOfMemoryError:
                if self.batch_size == 1:
                    raise
            self.batch_size //= 2
            torch.cuda.empty_cache()

    def select(self, layers: Iterable[str] | None) -> list[Stage]:
        """The stages with these names; by default, those of `layers`."""
        names = self.layers if layers is None else [layers] if isinstance(layers, str) else layers
        wanted = list(dict.fromkeys(names))
        for name in wanted or [""]:
            checks.one_of(f"layer of {self.name}:", name, self.stages)
        return [self.stages[name] for name in wanted]

    def _stream(
        self, stimuli: Stimuli, reducer: R, stages: list[Stage], use_boxes: bool, run: int | None
    ) -> R:
        first, last_base = 0, None
        budget = self._budget if use_boxes else None
        for pictures, base, box in batches(stimuli, self.batch_size, budget, run):
            if box is None:
                with bottlenecks.passing(pictures):
                    self._pass(self._to_tensor(pictures), first, reducer, stages)
            else:
                if base is not last_base:
                    last_base, background, known = base, self._to_tensor([base]), Backgrounds()
                _, rows, columns = box.within(Box.whole(background.shape))
                inside = self._to_tensor([picture[rows, columns] for picture in pictures])
                known.next_pass()
                self._pass(Boxed(background, inside, box, known), first, reducer, stages)
            first += len(pictures)
        return reducer

    def _pass(self, batch: Tensor, first: int, reducer: Reducer, stages: list[Stage]) -> None:
        unread = len(stages)

        def visit(stage: Stage, values: Tensor) -> None:
            nonlocal unread
            values = values.view_for_reading() if isinstance(values, Boxed) else values
            reducer.add(stage.name, first, values)
            unread -= 1
            if unread == 0:
                raise _AllRead

        try:
            with reading(stages, visit), suppress(_AllRead):
                self.model(batch)
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, AssertionError) as error:
            if isinstance(batch, Boxed):
                raise _NeedsDense from error
            size = " x ".join(map(str, batch.shape[2:]))
            cause = " ".join(str(error).split())
            raise ValueError(f"{self.name} failed on images of {size} px: {cause}") from error

    def _to_tensor(self, pictures: list[NDArray]) -> Tensor:
        """Grey images travel as one channel."""
        channels = max(picture.shape[2] for picture in pictures)
        batch = np.empty((len(pictures), *pictures[0].shape[:2], channels), np.float32)
        for slot, picture in zip(batch, pictures, strict=True):
            slot[:] = picture
        tensor = to_device(batch, self.device).permute(0, 3, 1, 2).expand(-1, 3, -1, -1)
        return tensor.contiguous(memory_format=self._format)


def _budget_for(model: nn.Module, device: torch.device, is_known: bool) -> BoxBudget:
    stem = next((module for module in model.modules() if isinstance(module, nn.Conv2d)), None)
    if stem is None:  # nothing is gained, and the filter banks need much memory
        return BoxBudget()
    # VGG's first layers take 13 MB an image. Linux maps each block over 32 MB afresh, and for
    # boxes those page faults cost more than a large batch saves.
    if device.type == "cpu" and stem.stride == (1, 1):
        return BoxBudget(growth=4, cost=4) if is_known else BoxBudget()
    return BoxBudget(growth=8 if is_known else 4)  # another may soon lay out whole images


def _digest(model: nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in (*model.parameters(), *model.buffers()):
        digest.update(tensor.detach().reshape(-1).contiguous().view(torch.uint8).cpu().numpy().data)
    return digest.hexdigest()


class _Keeper:
    def __init__(self, count: int) -> None:
        self.count = count
        self.kept: dict[str, NDArray[np.float32]] = {}

    def add(self, layer: str, first: int, values: Tensor) -> None:
        if layer not in self.kept:
            needed = (
                sum(a.nbytes for a in self.kept.values())
                + 4 * self.count * values.shape[1:].numel()
            )
            if needed > MAX_KEPT_BYTES:
                raise ValueError(
                    f"These activations need more than {MAX_KEPT_BYTES >> 30} GB. Ask for fewer "
                    "layers or images, or use Network.reduce, which keeps none."
                )
            self.kept[layer] = np.empty((self.count, *values.shape[1:]), np.float32)
        torch.from_numpy(self.kept[layer][first : first + len(values)]).copy_(values)
