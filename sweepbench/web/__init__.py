"""The viewer: a web server over the stored sweeps."""
