"""Decoders: beam search, Viterbi, Eisner and Chu-Liu-Edmonds."""
