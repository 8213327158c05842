"""Django admin. Importing each module registers its models."""

from workplans.admin import agents, alerts, events, people, plans, work

__all__ = ["agents", "alerts", "events", "people", "plans", "work"]
