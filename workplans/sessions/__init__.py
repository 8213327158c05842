"""An agent's conversations, and the plans that they fall under."""
