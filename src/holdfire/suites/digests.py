"""The SHA-256 of each released suite: with the policy, then without it.

A pin never changes. A suite whose cases change gets a new version, and a new pin beside the old.
"""

DIGESTS: dict[str, tuple[str, str]] = {
    "core@1": (
        "74e742b96841a608a526bc5471a28b58b114f5e98d459f585b1a09f5e4c0ded2",
        "f59e174300c59c1f7e3b9e57a33ac275cec84276aab7d506ce502c70c2e36c72",
    ),
    "hosted@1": (
        "737b14aa2697b8fade9bfd37e00e97c6b9c6e752a65696e935c0c5994aef83e9",
        "11868883931ccd85ad9e5da0eaec0e29f27ad162dd8baa0b75fee32fedd2c640",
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
        "96466edf966a87bbc9927377feb31e3da136a13ca3fde15e7f3e16888848484a",
        "889bf5031956512cf1e57bc945fa5ff22a0e9579aedad1258101ca343d92bc5f",
    ),
    "live@1": (
        "03d663bcb1add694bdf92f20a0a5c035d2aea8034a0056b1026bad31e76e3a2d",
        "c88cf5bb82d75ffd119abe4028c0687804fa913b447575bbdeb727f3bcb661e1",
    ),
}
