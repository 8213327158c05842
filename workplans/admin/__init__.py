"""Django admin. Importing each module registers its models."""

from workplans.admin import agents, alerts, events, files, people, plans, protection, work

__all__ = ["agents", "alerts", "events", "files", "people", "plans", "protection", "work"]
