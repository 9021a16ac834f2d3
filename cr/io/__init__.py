"""Audio files, Kaldi tables, archives, data directories and option files."""
