"""Pictures to numbers: texture, intensity, shape and a pretrained encoder."""
