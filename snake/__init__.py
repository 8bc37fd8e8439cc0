"""Snake: the rules, a window to play in, and the agents that learn it."""
