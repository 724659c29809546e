"""Measuring a bundle through the SDK, by message and by conversation."""
