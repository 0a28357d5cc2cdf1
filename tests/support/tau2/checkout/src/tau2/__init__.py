raise ImportError("Importing the whole package would load large libraries.")
