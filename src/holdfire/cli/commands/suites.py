from holdfire.cli.options import AsJson
from holdfire.cli.output import print_json


def command(as_json: AsJson = False) -> None:
    """List the suites with size, version and SHA-256."""
    from holdfire.suites.catalog import load_suite, releases
    from holdfire.suites.digests import DIGESTS

    rows: list[dict[str, object]] = []
    for suite in (load_suite(release.spec) for release in releases()):
        # Generating every case takes seconds. `holdfire audit` checks them against the pin.
        sha256 = DIGESTS[suite.spec][0] if suite.spec in DIGESTS else suite.sha256
        rows.append(
            {"name": suite.name, "version": suite.version, "cases": suite.size, "sha256": sha256}
        )
    if as_json:
        print_json(rows)
        return
    # Not a rich table: a narrow terminal would cut the digests short.
    heading: dict[str, object] = {column: column for column in rows[0]}
    for row in [heading, *rows]:
        print("{name:<9} {version:>7} {cases:>6}  {sha256}".format_map(row))
