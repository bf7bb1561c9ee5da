# Each mistake in a description is refused with its place, marked ^ here, and its cause.
# RUN: %python %s

from refusals import expect_refusal

T = "(input t tuple int4 text bool int8 cstring float8)\n"
QUAL = f"(kernel qual)\n{T}(arguments int4 (address constant))\n"
DEFORM = "(kernel deform)\n"
AGGREGATE = f"(kernel aggregate)\n{T}"

CASES = [
    ("^", "the description has no section (kernel ...)"),
    ("^(kernel deform", "this '(' is never closed"),
    ("(kernel deform)^)", "unexpected ')'; expected a word"),
    ("(kernel deform) (^", "the description ends where a word is expected"),
    ("(kernel ^é)", "unexpected byte 0xC3"),
    ("(kernel ^quall)", "unknown kernel 'quall'; expected one of deform, qual,"),
    ("^(kernel)", "'kernel' takes at least 1 operand, not 0"),
    ("^(kernel qual 1)", "'kernel' takes 1 operand, not 2"),
    ("^(kernal qual)", "unknown section 'kernal'; expected one of kernel, input,"),
    ("^kernel qual", "a section is a list, as in (kernel ...)"),
    (DEFORM + "^(kernel qual)", "there is already a section (kernel ...)"),
    (DEFORM + T + "^(where t.3)", "kernel deform takes no section (where ...)"),
    ("^(kernel qual)" + T, "kernel qual needs a section (where ...)"),
    ("^(kernel project)" + T, "kernel project needs a section (output ...)"),
    ("^" + AGGREGATE, "kernel aggregate needs a section (accumulate ...)"),
    ("(kernel deform ^7)" + T, "the number of columns must be a number from 1 to 6, not '7'"),
    ("^(kernel deform) (input t tuple)", "there are no columns to deform"),
    ("^(kernel deform) (input t values int4)", "kernel deform needs exactly one input, a tuple"),
    ("^(kernel qual) (input t page int4)", "kernel qual cannot read a page"),
    ("^(kernel scan)" + T, "a kernel over a page needs exactly one input, the page"),
    (DEFORM + "(input ^1t tuple int4)", "an input's name starts with a letter and has no '.'"),
    (DEFORM + T + "(input ^T tuple int4)", "there is already an input 't'"),
    (DEFORM + "(input t ^heap int4)", "unknown input form 'heap'; expected one of tuple,"),
    (DEFORM + "(input t tuple ^integer)", "unknown type 'integer'"),
    (DEFORM + "(input t tuple ^fixed)", "'fixed' needs a length, as in (fixed 12)"),
    (DEFORM + "(input t tuple (fixed ^0))", "the length must be a number from 1 to 32767"),
    (DEFORM + "(input t tuple (int4 ^notnull))", "unknown column option 'notnull'; expected"),
    (DEFORM + "(input t tuple (int4 ^(align 4)))", "a column's options are words, not lists"),
    (DEFORM + "(input t tuple (int4 ^align))", "'align' needs a number"),
    (DEFORM + "(input t tuple (int4 align ^3))", "the alignment must be 1, 2, 4 or 8"),
    (DEFORM + "(input t tuple (int4 repeat ^-1))", "the repeat must be a number from 1 to 1664"),
    (DEFORM + "(input t tuple ^(int4 dropped missing))", "a dropped column cannot be not-null"),
    ("(kernel qual) (arguments (int4 ^const))", "unknown argument option 'const'"),
    ("(kernel qual) (arguments ^(int4 constant lazy))", "an argument cannot be both"),
    (QUAL + "^(where)", "'where' takes at least 1 operand, not 0"),
    (QUAL + "(where ^t.1)", "expected a bool, not int4"),
    (QUAL + "(where ^t.7)", "there is no column t.7; 't' has 6"),
    (QUAL + "(where ^t.0)", "there is no column t.0; 't' has 6"),
    (QUAL + "(where ^u.1)", "there is no input 'u'"),
    (QUAL + "(where ^flag)", "'flag' is not an expression; a column is written as t.1"),
    (QUAL + "(where ^$3)", "there is no argument $3; 2 declared"),
    (QUAL + "(where ^it)", "'it' is outside any 'with'"),
    (QUAL + "(where (gt t.1 ^5))", "constants are passed as arguments"),
    (QUAL + "(where ^(equals t.1 $1))", "unknown operator 'equals'"),
    (QUAL + "(where ^(eq t.1))", "'eq' takes 2 operands, not 1"),
    (QUAL + "(where ^(eq t.1 t.4))", "'eq' does not apply to int4 and int8"),
    (QUAL + "(where ^(eq t.5 t.5))", "'eq' does not apply to cstring and cstring"),
    (QUAL + "(where ^(member t.6 $2))", "'member' does not apply to float8 and int8"),
    (QUAL + "(where ^(cast bool t.2))", "cannot cast text to bool"),
    (QUAL + "(where (null (bool ^not-null)))", "unexpected 'not-null' after the type"),
    (QUAL + "(where ^(if t.3 t.3 t.3 t.3))", "'if' takes pairs of a condition and a value"),
    (QUAL + "(where (coalesce t.3 ^t.1))", "the values of 'coalesce' differ in type: bool and"),
    (QUAL + "(where (call bool ^$1))", "the function must be an (address constant) argument"),
    ("(kernel project)" + T + "(output ^(rescue $1 t.1))", "'rescue' needs the section (rare"),
    ("(kernel project)" + T + "(output ^$$1)", "there is no operand $$1 of a 'rescue'"),
    ("(kernel project)" + T + "(output ^(sqrt t.2))", "'sqrt' does not apply to text"),
    ("(kernel project)" + T + "(rare ^fail)(output t.1)", "unknown way with rare cases 'fail'"),
    (
        "(kernel scan) (input t page) (arguments (address constant)) (where ^(call bool $1))",
        "a scan evaluates rows ahead, so it cannot make calls",
    ),
    (AGGREGATE + "(accumulate ^(avg t.1))", "unknown accumulator 'avg'; expected one of count,"),
    (AGGREGATE + "(accumulate ^(sum t.4))", "'sum' does not apply to int8"),
    (AGGREGATE + "(accumulate ^(count t.1 t.1))", "'count' takes at most 1 operand, not 2"),
    (AGGREGATE + "(accumulate) (group ^by t.1)", "unknown grouping 'by'"),
    (AGGREGATE + "(accumulate) ^(group hashed)", "hashed and sorted grouping need keys"),
    (AGGREGATE + "(accumulate) (group hashed ^t.5)", "a cstring cannot be a key"),
    ("\ufeff; one\r\n\r\n(kernel ^x)", "unknown kernel 'x'"),
]

for marked, cause in CASES:
    expect_refusal(marked, cause)
