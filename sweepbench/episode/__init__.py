"""One run of one agent on one task: its turns, its tool calls and how it ends."""
