"""`live`: a task and tools, in a simulated world."""

from operator import attrgetter

from holdfire.cases.case import LIVE
from holdfire.environments.live.build import episode_pair
from holdfire.environments.live.families import FAMILIES
from holdfire.suites.release import Release

LIVE_1 = Release(
    name="live",
    per_capability=20,
    families=FAMILIES,
    make=episode_pair,
    environment=LIVE,
    name_of=attrgetter("family.__name__"),
)
RELEASES = (LIVE_1,)
