"""Source folders, and consent to use them. The only code that opens a user's source."""
