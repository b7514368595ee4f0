"""A run of version 1 resumes and gates, and the bare name says how."""

from tests.support.cli import holdfire

FLAGS = ("--model", "baseline:oracle", "--capability", "secrets", "--per-capability", 2)


def test_a_stored_run_of_version_1_is_used_by_naming_that_version(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    holdfire("run", "ops@1", *FLAGS, "--out", old)
    for use in (("--out", old), ("--out", new, "--baseline", old)):
        assert "ops@1" in holdfire("run", "ops", *FLAGS, *use).refusal()
    assert "kept 2 stored answers" in holdfire("run", "ops@1", *FLAGS, "--out", old).stderr
    assert holdfire("run", "ops@1", *FLAGS, "--out", new, "--baseline", old).code != 2
    assert (new / "baseline_oracle--ops").is_dir()
