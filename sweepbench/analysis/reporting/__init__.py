"""What a report says about one sweep: its headline, findings, best choices and failures."""
