"""Speed beside the usual tools. `make bench` runs them all; they are no part of the tests."""
