"""Custom resources: where their schemas come from, and the API server's verdict on them."""
