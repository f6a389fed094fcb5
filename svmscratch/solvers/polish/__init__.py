"""`active_set` is the method, `faces` and `cholesky` its algebra, and `rational` its fallback."""
