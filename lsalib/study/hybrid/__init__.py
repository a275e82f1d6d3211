"""Study 2: hybrid SVD on news and on reviews."""
