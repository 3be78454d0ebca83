"""Tests. The suites in Python are of the chart, and of the product on a real node."""
