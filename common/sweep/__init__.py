"""Sweeps: one agent trained over several seeds and settings.

plan.py      the flags, and the trials that they ask for
trial.py     one trial, on any machine
running.py   all the missing trials, here or on a cluster
results.py   the tables and figures
"""
