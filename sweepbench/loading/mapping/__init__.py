"""Task files in other people's shapes: their columns, values and missing ids."""
