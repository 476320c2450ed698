"""How numbers are held and computed: array types, compiled kernels and threads."""
