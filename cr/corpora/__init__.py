"""GRID, CHiME-2, the Asterisk prompts and plain folders, turned into data directories."""
