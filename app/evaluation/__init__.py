"""Scoring the assistant on labelled requests, whole shifts and flagged lines."""
