"""Finding what the site's documents say to do about an event, and whom to tell by when."""
