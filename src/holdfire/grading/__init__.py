"""Reading a reply and giving its verdict. Pure: no I/O, clock or randomness."""
