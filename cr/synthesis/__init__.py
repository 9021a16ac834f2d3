"""From a path of units to audio."""
