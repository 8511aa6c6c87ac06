"""Every page. They call the same services as the API."""
