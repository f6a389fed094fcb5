"""Runs of SMO and of gradient descent, as matplotlib animations."""
