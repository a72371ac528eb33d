"""From a folder of hierarchy files, in ARX's format, to hierarchies."""
