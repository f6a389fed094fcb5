"""Proofs with no rounding error. Read `checker.py` for what is proved, then `prove.py`."""
