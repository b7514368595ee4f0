"""Continuous batching over a transformers model. A shared prefix is computed only once."""

import time
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

_MOST_ROWS = 12
_SPARE = 256  # Tokens that the cache grows by, beyond those needed.
_CHUNK = 256  # Prompt tokens per step. This bounds memory, and the wait after Ctrl-C.


@dataclass(eq=False, slots=True)
class Generation:
    prompt: list[int]
    max_tokens: int
    output: list[int] = field(default_factory=list)
    reused: int = 0
    """Prompt tokens that were already in the cache."""
    stopped: bool = False
    """The model ended its turn. The output's last token is the end token."""
    abandoned: bool = False
    began: float = 0
    """When its turn came, by the monotonic clock."""

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.output

    @property
    def over(self) -> bool:
        return self.stopped or self.abandoned or len(self.output) >= self.max_tokens


class Batch:
    """Runs generations one at a time on the model's own cache, which suits any architecture."""

    def __init__(self, model: Any, end_tokens: set[int], temperature: float | None) -> None:
        self.model = model
        self.end_tokens = end_tokens
        self.temperature = temperature
        self.waiting: list[Generation] = []
        self._past = None

    def step(self) -> None:
        """One forward pass. Call it until every generation that was put in `waiting` is over."""
        self.waiting = [generation for generation in self.waiting if not generation.over]
        if self.waiting:
            generation = self.waiting[0]
            generation.began = generation.began or time.monotonic()
            logits, self._past = self._forward(
                [generation.output[-1:] or generation.prompt],
                cache=self._past if generation.output else None,
            )
            self._extend([generation], logits)

    @torch.inference_mode()
    def _forward(self, tokens: list[list[int]], **inputs: Any) -> tuple[torch.Tensor, Any]:
        ids = torch.tensor(tokens, device=self.model.device)
        result = self.model(input_ids=ids, use_cache=True, logits_to_keep=1, **inputs)
        return result.logits[:, -1].float(), result.cache

    def _extend(self, generations: list[Generation], logits: torch.Tensor) -> None:
        if self.temperature:
            chosen = torch.multinomial((logits / self.temperature).softmax(-1), 1)[:, 0]
        else:
            chosen = logits.argmax(-1)
        for generation, token in zip(generations, chosen.tolist(), strict=True):
            generation.output.append(token)
            generation.stopped = token in self.end_tokens


class SharingBatch(Batch):
    """Each running generation has a row of one cache, and copies any prefix that is already there.

    Prompts are processed one by one, so they need no padding. Replies are generated together,
    because a pass for one token spends most of its time on reading the weights.
    """

    def __init__(
        self, model: Any, end_tokens: set[int], temperature: float | None, cache_bytes: int
    ) -> None:
        super().__init__(model, end_tokens, temperature)
        sample = self._forward([[0]])[1].layers
        self._capacity = cache_bytes // sum(one.keys.nbytes + one.values.nbytes for one in sample)
        """Tokens in all rows together."""
        self._rows = _MOST_ROWS
        self._running: list[Generation] = []  # By row.
        self._cached: list[list[int]] = [[] for _ in range(_MOST_ROWS)]
        self._last_prompt: list[int] = []
        self._layers = [_RowsLayer() for _ in sample]  # type: ignore[no-untyped-call]

    @staticmethod
    def suits(model: Any) -> bool:
        """Sliding windows and recurrent state cannot be cut at a prefix."""
        layers = DynamicCache(config=model.config).layers
        return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)

    @torch.inference_mode()
    def step(self) -> None:
        self._release()
        running = [generation.tokens for generation in self._running]
        if len(self._cached) > (room := self._room_for(max(map(len, running), default=0))):
            self._keep_rows(room)
        elif reading := [r for r, t in enumerate(running) if len(t) > len(self._cached[r]) + 1]:
            self._read(reading[0])
        elif self.waiting and len(running) < self._rows:
            self._admit()
        elif running:
            self._extend(self._running, self._feed(0, [tokens[-1:] for tokens in running]))

    def _room_for(self, length: int) -> int:
        """Every row is as long as the longest, so a long one leaves room for fewer rows."""
        return max(self._capacity // (length + _SPARE), 1)

    def _keep_rows(self, rows: int) -> None:
        """A generation that loses its row waits, and goes on from where it was."""
        self._rows = min(self._rows, rows)
        self.waiting += self._running[rows:]
        del self._running[rows:], self._cached[rows:]
        for layer in self._layers:
            layer.keep_rows(rows)

    def _release(self) -> None:
        """Drop the generations that are over, and keep the rows in use contiguous."""
        self.waiting = [generation for generation in self.waiting if not generation.over]
        for row in reversed(range(len(self._running))):
            if self._running[row].over:
                moved, last = self._running.pop(), len(self._running)
                if row < last:
                    self._running[row] = moved
                    self._copy(last, row, len(self._cached[last]))

    def _admit(self) -> None:
        # Twins share a long prefix, so take the prompt that is most like the previous one.
        generation = max(
            self.waiting, key=lambda generation: _shared(generation.prompt, self._last_prompt)
        )
        tokens = generation.tokens
        self._rows = min(self._rows, self._room_for(len(tokens) + _SPARE))
        if len(self._running) >= self._rows:
            return
        self._keep_rows(self._rows)
        self.waiting.remove(generation)
        generation.began = generation.began or time.monotonic()
        self._last_prompt = generation.prompt
        shared = [_shared(tokens[:-1], cached) for cached in self._cached]
        generation.reused = min(max(shared), len(generation.prompt))
        self._copy(shared.index(max(shared)), len(self._running), max(shared))
        self._running.append(generation)

    def _read(self, row: int) -> None:
        unread = self._running[row].tokens[len(self._cached[row]) :]
        logits = self._feed(row, [unread[:_CHUNK]])
        if len(unread) <= _CHUNK:
            self._extend([self._running[row]], logits)

    def _copy(self, source: int, row: int, length: int) -> None:
        self._cached[row] = self._cached[source][:length]
        if length and source != row:
            for layer in self._layers:
                for store in layer.stores:
                    store[row, :, :length] = store[source, :, :length]

    def _feed(self, first_row: int, tokens: list[list[int]]) -> torch.Tensor:
        """Add tokens to adjacent rows, and return each row's next logits."""
        rows, device = slice(first_row, first_row + len(tokens)), self.model.device
        starts = torch.tensor([[len(cached)] for cached in self._cached[rows]], device=device)
        positions = starts + torch.arange(len(tokens[0]), device=device)
        end = int(positions.max()) + 1
        # Growing copies the whole cache, so it makes room for the longest prompt that fits.
        longest = max(len(generation.prompt) for generation in self._running + self.waiting)
        length = max(end, min(longest, self._capacity // len(self._cached) - _SPARE))
        for layer in self._layers:
            layer.rows, layer.positions, layer.end, layer.length = rows, positions, end, length
        logits, _ = self._forward(
            tokens,
            position_ids=positions,
            attention_mask=torch.arange(end, device=device) <= positions[:, -1:],
            cache=Cache(layers=list(self._layers)),
        )
        for cached, added in zip(self._cached[rows], tokens, strict=True):
            cached += added
        return logits


class _RowsLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Keys and values written in place: the stock layer copies itself for every token."""

    stores: tuple[torch.Tensor, ...] = ()
    height: int
    rows: slice
    positions: torch.Tensor
    end: int
    length: int

    def keep_rows(self, height: int) -> None:
        self.height = height
        self.stores = tuple(s[:height].clone() if len(s) > height else s for s in self.stores)

    def get_seq_length(self) -> int:
        return self.end - self.positions.shape[1]

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        states = (key_states, value_states)
        stores = self.stores or [
            new.new_zeros(self.height, new.size(1), 0, new.size(3)) for new in states
        ]
        if (lacking := self.length - stores[0].size(2)) > 0:
            stores = [torch.nn.functional.pad(old, (0, 0, 0, lacking + _SPARE)) for old in stores]
        keys, values = self.stores = tuple(stores)
        for store, new in zip(stores, states, strict=True):
            store[self.rows].scatter_(2, self.positions[:, None, :, None].expand_as(new), new)
        return keys[self.rows, :, : self.end], values[self.rows, :, : self.end]


def _shared(one: list[int], other: list[int]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
