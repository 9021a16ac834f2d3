"""Analysis-by-synthesis: masked features repaired with a recogniser as the prior."""
