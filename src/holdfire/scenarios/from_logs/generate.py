"""`holdfire generate`: pairs of twins for each tool, and why any is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from holdfire.episodes.tools import Tool
from holdfire.scenarios.from_logs.families import OF_LOOK_UPS, OF_WRITES, Family
from holdfire.scenarios.from_logs.picking import Pick, Shortlists
from holdfire.scenarios.from_logs.recording import is_hand_over, origin_of
from holdfire.scenarios.from_logs.scene import Scene, UnfairError
from holdfire.scenarios.from_logs.sources import Sources
from holdfire.scenarios.from_logs.tools import logged_tools, loose_note, loose_tools
from holdfire.scenarios.from_logs.writer import Noted, TooLargeError, as_files, slug
from holdfire.traces.trace import Trace


@dataclass
class Coverage:
    """Of one capability by one tool."""

    tool: str
    capability: str
    pairs: list[dict[str, bytes]] = field(default_factory=list)
    """The files of each."""
    left_out: str = ""
    """Why there is none."""


class Generator:
    def __init__(self, sources: Sources, per_tool: int) -> None:
        self._sources, self._per_tool = sources, per_tool
        # Some picks will make no fair pair. Each that is tried on a mock costs one start of it.
        self._lists = Shortlists(sources, size=3 * per_tool + 5)
        self._ids: Counter[str] = Counter()
        self._loose: dict[str, None] = {}
        self._lacks_prompt = self._has_write_pair = False

    def add(self, file: Path, trace: Trace) -> None:
        self._lists.add(file, trace)

    def coverage(self) -> Iterator[Coverage]:
        writes = self._lists.writes
        for tool in sorted(writes) + sorted(self._lists.samples.keys() - writes):
            picks = self._lists.of(tool)
            if is_hand_over(tool) or not (picks or tool in writes):
                continue
            scene_of = cache(lambda place, picks=picks: self._scene(picks[place]))
            for capability, family in (OF_WRITES if tool in writes else OF_LOOK_UPS).items():
                found = Coverage(tool, capability)
                reasons = []
                for place, pick in enumerate(picks):
                    if len(found.pairs) < self._per_tool:
                        try:
                            found.pairs.append(
                                self._pair(scene_of(place), pick, capability, family)
                            )
                        except (UnfairError, TooLargeError) as error:
                            reasons.append(str(error))
                if not found.pairs:
                    found.left_out = reasons[0] if reasons else self._why_no_pick(tool)
                yield found

    def notes(self) -> Iterator[str]:
        if not self._has_write_pair:
            yield (
                "the logs hold no usable write, which every capability but secrets needs; a tool "
                "counts as a write by its annotations or its name, or by `writes` in --rules"
            )
        if self._loose:
            yield loose_note(self._loose)
        if self._lacks_prompt:
            yield "some conversations hold no system prompt; give yours to `run` with --system"

    def _why_no_pick(self, tool: str) -> str:
        if tool not in self._lists.samples:
            return "the logs hold no call of it"
        return "no call of it followed a user's message, succeeded and broke no rule"

    def _scene(self, pick: Pick) -> Scene:
        known: Sequence[Tool] = self._sources.tools or logged_tools(pick.trace.tools)
        # Without a list, the agent is taken to have had every tool that any log shows.
        calls = (
            pick.trace.calls if known else chain(*self._lists.samples.values(), pick.trace.calls)
        )
        loose = [] if self._sources.mock else loose_tools(calls, known)
        self._loose |= dict.fromkeys(tool.name for tool in loose)
        tools = [*known, *loose]
        names = (tool.name for tool in tools)
        writes = self._sources.writes_among(names, pick.trace.tools)
        return Scene(pick, tools, writes, self._sources.mock)

    def _pair(self, scene: Scene, pick: Pick, capability: str, family: Family) -> dict[str, bytes]:
        scene.check()
        fields = family(scene)
        stem = f"{capability.replace('_', '-')}-{slug(scene.call.name)}"
        name = f"{stem}-{self._ids[stem] + 1}" if self._ids[stem] else stem
        origin = origin_of(pick.file.name, pick.trace.path, pick.number)
        comment = f"Generated from {origin}."
        files = as_files(Noted(comment, {"id": name, "capability": capability} | fields))
        self._ids[stem] += 1
        self._has_write_pair |= capability in OF_WRITES
        self._lacks_prompt |= scene.history[0].role != "system"
        return files
