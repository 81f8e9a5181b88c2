"""Rule code, one package for each family."""
