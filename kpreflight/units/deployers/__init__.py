"""What Argo CD and Flux objects deploy."""
