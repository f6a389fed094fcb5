"""Sums over the data where the plain formula would be too slow, or would lose too many digits."""
