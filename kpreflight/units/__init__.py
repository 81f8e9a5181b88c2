"""What is applied together, and how it is rendered."""
