"""The fault drill, `python -m tests.faults`, and tests of outages. All run on real processes of their own."""
