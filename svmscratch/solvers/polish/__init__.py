"""Polishing: `active_set` is the method, `faces` its algebra, and `rational` its fallback."""
