"""Signs models and adaptations, and rolls them out to nodes."""
