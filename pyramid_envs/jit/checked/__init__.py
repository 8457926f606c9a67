"""How a user's rules are compiled, so that each line gives Python's value or a clear error.

Left alone, Numba computes as C does. `rewriting` replaces each operation in a rule with one from
`operations`, which are `plans` made of `numbers`, `arrays` and `stand_ins`. `library` says what to
do about NumPy's functions, here and in `kit.plain`. `pipeline` gives every error its line.
`unrolling` and `stack_memory` change no result, and win back speed.
"""
