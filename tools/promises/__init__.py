"""An approval is a promise. This is the only code that writes to a site."""
