"""From an intent to requests: list, select, check, act."""
