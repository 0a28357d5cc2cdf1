"""LangGraph graphs and the sandbox that their tools run in."""
