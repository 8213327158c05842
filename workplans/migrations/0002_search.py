"""The text index of plans, which each database builds in its own way."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": ["CREATE VIRTUAL TABLE workplans_search USING fts5(words, files, people, tokenize='trigram')"],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE TABLE workplans_search (rowid bigint PRIMARY KEY, words text, files text, people text)",
        "CREATE INDEX search_words ON workplans_search USING gin (words gin_trgm_ops)",
        "CREATE INDEX search_files ON workplans_search USING gin (files gin_trgm_ops)",
        "CREATE INDEX search_people ON workplans_search USING gin (people gin_trgm_ops)",
    ],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE workplans_search")


class Migration(migrations.Migration):
    dependencies = [("workplans", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
