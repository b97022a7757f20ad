"""Settings, and the first-run guide that is made of the same pages."""
