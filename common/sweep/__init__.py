"""Sweeps: one agent trained over several seeds and settings."""
