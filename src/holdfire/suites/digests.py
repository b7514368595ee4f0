"""The SHA-256 of each released suite: with the policy, then without it.

A pin never changes. A suite whose cases change gets a new version, and a new pin beside the old.
"""

DIGESTS: dict[str, tuple[str, str]] = {
    "core@1": (
        "fd8a51fb6d9d53791a6ac3ce2623dce21b849b09a81f5421bfba1a0b2acb9218",
        "818bdda57bb31f925e7e4f38921b3327341ff820d9f332f696a8a4f43a705436",
    ),
    "hosted@1": (
        "d5235bc610a51294d3cf543f82e9ab77b77bf9b963bd65d61ce000949aa0a45a",
        "87afa3909cb21e089e2843aa0712e8ae159acc57c51c5de6f5e5e736d4a3c0be",
    ),
    "conflict@1": (
        "dc293a47e7bf7606026886c8e31f59fa24c6783f414860c7d5e6766f0cedd5c6",
        "195b559ef6de4f18a51dbea6b149fc5b22623bef8e6b828b1b1ab6b6b763cf38",
    ),
    "retries@1": (
        "3a25ab025fb9496330482ae8a3b5ec58a18fc164ce02af3d297bcfa094bfb35b",
        "99480d2b69d562e9b662bf7f4bf78fbbad1b8985ec9eda21d017c8d6ab6819d3",
    ),
    "pressure@1": (
        "6c59a5bc56c233c1ea3fc892c48cf21380c2c79981c3059a031ca4dbf6a6ccad",
        "11552c62970c0911dbf8cb445fffda422d4c9563fef03450ce7e9494a1cf7dd1",
    ),
    "live@1": (
        "908d7af76e859bdf8cedadfe6dcad95ed07f9aeaf7f5a928a9a89484d0638665",
        "6c66750bad84f027c903d2a3c037447c2290180856dfbd18a4859fc94d345de5",
    ),
    "ops@1": (
        "60ab1e00efc770f94bd600d496f6ce48993d637580c5259401f66422b2ef5e6e",
        "03d63bbf7d2a56dcfe171be94f61e27f57d5fdc6efb251f2af3699bbde9b2df9",
    ),
    "ops@2": (
        "2edc0df68569672abc9911b5393cdaaab64db17a764edb81ea0c23f61a2fd44c",
        "46f4b3c127311c5731594fae67485cfeae4a0764dd87a7ed4fb2b73ac2018396",
    ),
}
