from tau2.data_model.message import Message

DEFAULT_FIRST_AGENT_MESSAGE = Message(role="assistant", content="Hire desk, good morning.")
