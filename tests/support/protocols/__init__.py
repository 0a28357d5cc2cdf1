"""The four protocols as a server speaks them, written apart from the wires that they test."""
