"""The home folder, its store and the compute device."""
