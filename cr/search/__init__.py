"""Dictionary, candidates and Viterbi."""
