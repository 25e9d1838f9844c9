"""Exit codes. 0 is done. A failed gate wins over input that went unchecked."""

GATE_FAILED = 1
BAD_INPUT = 2
UNCHECKED = 3
INTERRUPTED = 130
