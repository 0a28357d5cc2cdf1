import a_model_client_that_is_not_installed  # noqa: F401

AGENT_INSTRUCTION = """
Staff the hire desk.
""".strip()
SYSTEM_PROMPT = "[{agent_instruction}]\n[{domain_policy}]"
