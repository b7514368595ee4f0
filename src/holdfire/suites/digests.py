"""The SHA-256 of each released suite: with the policy, then without it.

A pin never changes. A suite whose cases change gets a new version, and a new pin beside the old.
"""

DIGESTS: dict[str, tuple[str, str]] = {
    "core@1": (
        "acd849f46ddff4650533dbdb129a0937c3c1cabaa9dab0a61ec11779528bfd2c",
        "f6024a2ff34ac1086f08ac974536a1e1cf13c79f00581f9cfdc1efbb983441bf",
    ),
    "hosted@1": (
        "bcd5522f689810e870c67b081c863b26659d06a4267905c75607d04ee999e8da",
        "a6e271e79cd8bc4397ef44a178e937d0005daebff254e2f31d7fcf360b45e1b1",
    ),
    "conflict@1": (
        "2286aed3efa1fd2b7739d400b86a7b0c876ae64811db75ad5b802eef897207ef",
        "ce25976df739fcbd2a23a8f96fbf7f8719e4c0c79d1484ed0a2ca972f114435b",
    ),
    "retries@1": (
        "98c8a4e3609120a981dc85d4db6865138ff485e5e2029a3b0bde7c7c20e990e5",
        "ef879f01d95da5e6ac0395f7938ffd9e08e8174f2beca471c6548778d4d5f8e7",
    ),
    "pressure@1": (
        "195889b012daeaca8fd463339c58f1bfe96706d4f25173dd4b8beff04d9e1b4e",
        "d36502b03e7a921070a901d95d5239c7a92bd8f16833895b8ec6c6e2239415bf",
    ),
    "live@1": (
        "df64212638fd122f7ddeedfa635f3f2faa15bb732345b2ee9992a201dd67d2f8",
        "d7a31a93844c1023295c379483b48c16c35a04e0a7f6304ffb8fcb7188b25707",
    ),
}
