"""What the tests of declared packages build."""
