"""Long comparisons of deformjit with the interpreter; see docs/same-answers.md."""
