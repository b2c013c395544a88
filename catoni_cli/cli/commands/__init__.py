"""One file for each command. They load no NumPy until they run, so that help is instant."""
