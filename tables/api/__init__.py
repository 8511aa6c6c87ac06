"""The floor's routes. Each reads a request, calls one action and shapes its answer."""
