"""Listening tests in the browser: MUSHRA for quality, transcription for intelligibility."""
