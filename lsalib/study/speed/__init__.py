"""The benchmark: our code and its peers."""
