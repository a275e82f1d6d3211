"""The fair comparison of models on any corpus."""
