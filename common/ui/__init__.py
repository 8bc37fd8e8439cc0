"""Windows, films and the terminal: all that shows a game to a person."""
