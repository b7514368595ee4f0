import sys

from holdfire.cli.options import Capability, NoPolicy, PerCapability, Seed, SuiteName


def command(
    suite: SuiteName,
    seed: Seed = None,
    per_capability: PerCapability = None,
    capability: Capability = None,
    no_policy: NoPolicy = False,
) -> None:
    """Print a suite's cases as JSON Lines, answers included.

    The SHA-256 of these bytes is the suite's digest.
    """
    from holdfire.suites.catalog import load_suite

    cases = load_suite(
        suite, seed=seed, per_capability=per_capability, capability=capability, policy=not no_policy
    )
    sys.stdout.buffer.writelines(case.to_line() for case in cases)
