"""Showing results: terminal tables, JSON, figures and pages. Nothing here computes an answer."""
