"""A GMM-HMM recogniser: lexicon, grammar, decoding graph, training, alignment and lattices."""
