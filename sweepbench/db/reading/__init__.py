"""The queries behind reports, comparisons and the viewer. None of them writes."""
