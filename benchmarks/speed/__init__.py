"""The speed targets, each as a ratio measured in one run."""
