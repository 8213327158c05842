"""Django admin. Importing each module registers its models."""

from workplans.admin import agents, alerts, events, people, plans, protection, work

__all__ = ["agents", "alerts", "events", "people", "plans", "protection", "work"]
