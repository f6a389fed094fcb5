"""Plumbing that knows nothing of SVMs: arrays, files, progress, threads and compiling."""
