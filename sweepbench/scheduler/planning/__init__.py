"""Turns a study into cells and jobs, estimates them, and stores them as a sweep."""
