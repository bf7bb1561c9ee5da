# Each mistake in a rows file is refused with its place, marked ^ here, and its cause.
# RUN: %python %s %t

import sys
from pathlib import Path

from refusals import expect_refusal

ONE = "(kernel deform) (input t tuple int2 text (fixed 2) numeric bool float4 cstring)"
TWO = "(kernel qual) (input t tuple int4) (input u values int4) (where true)"
ARGUMENTS = "(kernel qual) (arguments (text constant) (address constant)) (where true)"

CASES = [
    (ONE, "1\n^32768", "expected an int2, not '32768'"),
    (ONE, "^1.5", "expected an int2, not '1.5'"),
    (ONE, "^1 2", "expected an int2, not '1 2'"),
    (ONE, "1^;a", "separate values with commas, or quote this one"),
    (ONE, "1^\ta", "separate values with commas, or quote this one"),
    (ONE, "long:^1", "'long:' applies only to text and numeric"),
    (ONE, "1, ^'open", "this quote is never closed"),
    (ONE, "1, 'a' ^b", "expected ',' or the end of the line"),
    (ONE, "(1, a^", "expected ',' or ')'"),
    (ONE, "1, a, ^abc", "expected at most 2 bytes, not 'abc'"),
    (ONE, "1, a, b, ^1.2.3", "expected a number, not '1.2.3'"),
    (ONE, "1, a, b, ^#N/A", "expected a number, not '#N/A'"),
    (ONE, "1, a, b, 1, ^maybe", "expected true or false, not 'maybe'"),
    (ONE, "1, a, b, 1, t, ^1e39", "expected a float4, not '1e39'"),
    (ONE, "1, a, b, 1, t, 1, ^'\\x00'", "expected a string without zero bytes"),
    (ONE, "1, a, b, 1, t, 1, c, ^8", "too many values; input 't' has 7"),
    (ONE, "^defaults: 1", "t.1 is not declared missing, so its default must be NULL"),
    (ONE, "arguments: ^1", "the kernel takes 0 arguments"),
    (ONE, "average: 1, 2^", "an average is a count, a sum and a sum of squares"),
    (ONE, "^1\0,\0", "the file has zero bytes; if it is in UTF-16, save it as UTF-8"),
    (ONE, "\ufeff# one\r\n\r\n^x", "expected an int2, not 'x'"),
    (TWO, "1^", "expected '|' and the values of input 'u'"),
    (ARGUMENTS, "^()", "the kernel has arguments, so a line must start 'arguments:'"),
    (ARGUMENTS, "^1", "the kernel has no inputs, so a row is written as ()"),
    (ARGUMENTS, "arguments: a^", "the kernel takes 2 arguments"),
    (ARGUMENTS, "arguments: a, 1\n^arguments: a, 1", "the arguments are given twice"),
    (ARGUMENTS, "arguments: ^NULL, 1", "a constant cannot be NULL or toasted"),
    (ARGUMENTS, "arguments: ^external, 1", "a constant cannot be NULL or toasted"),
    (ARGUMENTS, "arguments: ^pending, 1", "only a lazy argument can be pending"),
    (ARGUMENTS, "arguments: a, {^}", "a set cannot be empty or hold a NULL"),
    (ARGUMENTS, "arguments: a, {1, 2^", "expected ',' or '}'"),
]
MEMBER = "(kernel qual) (input t values int4 text) (arguments address) (where (member t.{} $1))"
CALL = "(kernel qual) (arguments (address constant)) (where (call bool $1 true))"
CASES += [
    (MEMBER.format(1), "arguments: ^5", "$1 must be a set of integers, such as {1, 2}"),
    (MEMBER.format(2), "arguments: ^{1}", "$1 must be a set of strings, such as {'a', 'b'}"),
    (CALL, "arguments: ^5", "$1 is called, so it must be echo"),
]

for description, marked, cause in CASES:
    Path(sys.argv[1]).write_text(description)
    expect_refusal(marked, cause, sys.argv[1], "--run=-")
