"""The plugin registry: hooks, discovery, and construction of a plugin from its options."""
