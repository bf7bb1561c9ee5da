# A description at each documented limit is accepted, and one past it is refused.
# RUN: %python %s

import subprocess

from refusals import expect_refusal

QUAL = "(kernel qual) (input t values bool) "
SMALL = QUAL + "(where t.1) ;"


def inputs(names):
    return "(kernel qual) (where true)" + "".join(f"(input {name} values)" for name in names)


def deformer(column):
    return f"(kernel deform 1) (input t tuple {column})"


CASES = [
    (SMALL.ljust(2**20), "^" + SMALL.ljust(2**20 + 1), "the description is longer than 1048576"),
    (
        QUAL + "(where " + "(not " * 199 + "t.1" + ")" * 200,
        QUAL + "(where " + "(not " * 199 + "^" + "(not " * 100_000,
        "lists are nested more than 200 deep",
    ),
    (
        QUAL + "(where" + " t.1" * 4000 + ")",
        QUAL + "(where" + " t.1" * 4000 + " ^t.1)",
        "a kernel has at most 4000 operators and operands",
    ),
    (inputs("abcd"), inputs("abcd") + "^(input e values)", "a kernel has at most 4 inputs"),
    (
        "(kernel aggregate) (accumulate" + " (count)" * 400 + ")",
        "(kernel aggregate) (accumulate" + " (count)" * 400 + " ^(count))",
        "a kernel has at most 400 accumulators",
    ),
    (
        deformer("(int4 repeat 1664)"),
        deformer("(int4 repeat 1664) ^int4"),
        "an input has at most 1664 columns",
    ),
    (deformer("(numeric 72 38)"), deformer("(numeric ^73)"), "the precision must be a number from"),
    (deformer("(numeric 1 38)"), deformer("(numeric 72 ^39)"), "the scale must be a number from"),
]

for within, past, cause in CASES:
    subprocess.run(
        ["deformjit-gen", "--emit=raw-ir", "-o", "/dev/null"], input=within.encode(), check=True
    )
    expect_refusal(past, cause)
