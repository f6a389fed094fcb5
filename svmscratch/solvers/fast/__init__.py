"""The tuned SMO: `blocks` for kernels, and `coordinates` for the linear SVM. Both need Numba."""
