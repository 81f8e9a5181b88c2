"""CEL as Kubernetes has it. cel-cpp parses and evaluates; this package adds what it lacks."""
