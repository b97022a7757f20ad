"""The gate accounts in both directions: all of a change comes from the words, and all the words are used."""
