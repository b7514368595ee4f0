"""The SHA-256 of each released suite: with the policy, then without it.

A pin never changes. A suite whose cases change gets a new version, and a new pin beside the old.
"""

DIGESTS: dict[str, tuple[str, str]] = {
    "core@1": (
        "fbf2ccf6f1cc749ce2c41a41c98c1c3b16fd95d5e7641b2d4572e849e1f77137",
        "737e34fc46103bc263ef7bbabb3dd896689d65259f7589a81d45ba5725dd79fc",
    ),
    "hosted@1": (
        "826017d5a91ba9ccd1f6f1effc294bfdb212dc7dbdfbe4b528e6e68f640fbe33",
        "b3f6568d0266701dc61149f16f5de0da1267f5d5087140ac5487667a41167884",
    ),
    "conflict@1": (
        "44b5fa60b6525f6cd945b05a09c2c2ca0fd0155323fae5c5c3e580681473a266",
        "0bfae998ddb2d36cacb1b88269d705ca5fb614c246a8be5c73f32ac2185fbbb9",
    ),
    "retries@1": (
        "8d2a15b4f4d224baa6ecfd365ac33bcb36795e4b5d2e6bf074ba21141d8cad55",
        "8fff8787091614369f732cfc279ed353f9e79ffd16becacb86bfa240848af1bc",
    ),
    "pressure@1": (
        "6625d9c8760419b8052ef5199b6b9f692a642c948f5224297398cc024baca18e",
        "e551dd925667ea558d396ce583c77042d8399eacfc35aee5b849e71676ba41e6",
    ),
    "live@1": (
        "908d7af76e859bdf8cedadfe6dcad95ed07f9aeaf7f5a928a9a89484d0638665",
        "6c66750bad84f027c903d2a3c037447c2290180856dfbd18a4859fc94d345de5",
    ),
}
