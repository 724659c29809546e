"""Simulations of what a fleet of phones would learn."""
