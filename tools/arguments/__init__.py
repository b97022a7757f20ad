"""Argument types. Each says what our model may write for it, and turns that into a value."""
