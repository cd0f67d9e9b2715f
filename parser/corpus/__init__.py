"""Sentences, their readers and writers, vocabularies, trees and batching. No JAX here."""
