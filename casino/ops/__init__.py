"""Running Pitbook: starting up, the processes of `serve`, and the demo."""
