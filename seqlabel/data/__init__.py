"""The data types that pass between layers: records, coordinates, batches, spans and results."""
