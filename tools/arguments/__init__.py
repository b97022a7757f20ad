"""Argument types. Each knows how to read itself from the words, so no tool needs code for that."""
