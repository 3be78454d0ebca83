"""The chart: what it renders, its alerts, and what it does to a real API server."""
