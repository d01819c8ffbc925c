"""What every method stands on: arrays, labels, filters, the image, the registry and the cell."""
