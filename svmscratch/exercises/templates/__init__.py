"""The files that a student is given. They are copied, never imported."""
