"""Speech restoration by concatenative resynthesis."""
