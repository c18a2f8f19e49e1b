"""The built-in emissions."""
