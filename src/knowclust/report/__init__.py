"""The user's HTML page about a clustering, and the templating that all pages share."""
