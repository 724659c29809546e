"""Differential privacy: the two plans, their noise and their accounting."""
