"""Fitting an encoder, its message heads and its window heads."""
