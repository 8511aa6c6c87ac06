"""The web pages. They call the same services as the API."""
