"""Finding a suite by its name or path, and a case by its id."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.cases.pair_key import TWINS, namespace_and_seed
from holdfire.errors import HoldfireError, unknown
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites.own_keys import without_own_keys
from holdfire.suites.release import Release
from holdfire.suites.suite import Suite

SUITE_NAMES = ("core", "hosted", "conflict", "retries", "pressure", "live", "ops")
"""Each is a module of this package, whose `RELEASES` lists its versions, the oldest first."""

MAX_PER_CAPABILITY = 200_000
_MAX_SEED = 2**63 - 1
_PAIRS_SEARCHED = 10_000


def releases(*names: str) -> Iterator[Release]:
    """Every version of these suites, or of all. A suite's module is imported only when needed."""
    for name in names or SUITE_NAMES:
        yield from import_module(f"holdfire.suites.{name}").RELEASES


def find_release(spec: str) -> Release:
    """`core@1` is that version, and `core` the newest."""
    name = spec.partition("@")[0]
    if name not in SUITE_NAMES:
        raise unknown("suite", spec, SUITE_NAMES)
    versions = {release.spec: release for release in releases(name)}
    if spec != name and spec not in versions:
        raise unknown("suite version", spec, versions)
    return versions.get(spec) or list(versions.values())[-1]


def load_suite(
    name: str | Path,
    *,
    seed: int | None = None,
    per_capability: int | None = None,
    capability: str | None = None,
    policy: bool = True,
) -> Suite:
    """A suite by name, as `core` or `core@1`, or from the path of a file or a folder."""
    if isinstance(name, str) and not _is_a_path(name):
        if capability is not None and capability not in CAPABILITIES:
            raise unknown("capability", capability, CAPABILITIES)
        release = find_release(name)
        check_size("--per-capability", per_capability)
        if seed is not None and not 0 <= seed <= _MAX_SEED:
            raise HoldfireError(f"--seed must be from 0 to {_MAX_SEED}, not {seed}")
        return release.suite(seed or 0, per_capability, capability, policy)
    if seed is not None or per_capability is not None:
        raise HoldfireError(f"{name} is a fixed set, so it takes no --seed or --per-capability")
    from holdfire.suites.files import load_file  # Only files need YAML and pydantic.

    return without_own_keys(load_file(Path(name), capability=capability, policy=policy))


def find_case(case_id: str, policy: bool = True) -> tuple[Case, Case]:
    """A generated case, of any version and seed, and its twin."""
    namespace, seed = namespace_and_seed(case_id) or ("", 0)
    if release := _owner_of(namespace):
        for pair_key in release.pair_keys(seed, _PAIRS_SEARCHED // len(release.variants)):
            if case_id in map(pair_key.case_id, TWINS):
                act, hold = release.pair(pair_key, policy)
                return (act, hold) if act.id == case_id else (hold, act)
    keys = (pair_key for each in releases() for pair_key in each.pair_keys(seed))
    raise unknown("case id", case_id, (key.case_id(twin) for key in keys for twin in TWINS))


def release_of(case_id: str) -> Release:
    """The release that a generated case belongs to."""
    namespace, _ = namespace_and_seed(case_id) or ("", 0)
    if release := _owner_of(namespace):
        return release
    raise unknown("case id", case_id, ())


def _owner_of(namespace: str) -> Release | None:
    name = namespace.partition("-")[0]
    versions = releases(name) if name in SUITE_NAMES else ()
    return next((release for release in versions if release.namespace == namespace), None)


def _is_a_path(name: str) -> bool:
    """A suite's name wins over a file of the same name."""
    if name.partition("@")[0] in SUITE_NAMES:
        return False
    return any(sign in name for sign in "./\\") or (len(name) < 200 and Path(name).exists())


def check_size(flag: str, size: int | None) -> None:
    if size is not None and size != (nearest := min(max(size + size % 2, 2), MAX_PER_CAPABILITY)):
        raise HoldfireError(
            f"{flag} must be even, since cases come in twins, and from 2 to "
            f"{MAX_PER_CAPABILITY}, not {size}; did you mean {nearest}?"
        )
