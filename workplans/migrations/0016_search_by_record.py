"""A new, empty search index. Every plan is marked, and the server indexes those when it has migrated."""

from importlib import import_module

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": ["CREATE VIRTUAL TABLE workplans_search USING fts5(words, files, tags, tokenize='trigram')"],
    "postgresql": [
        "CREATE TABLE workplans_search (rowid bigint PRIMARY KEY, words text, files text, tags text)",
        "CREATE INDEX search_words ON workplans_search USING gin (words gin_trgm_ops)",
        "CREATE INDEX search_files ON workplans_search USING gin (files gin_trgm_ops)",
        "CREATE INDEX search_tags ON workplans_search USING gin (tags gin_trgm_ops)",
    ],
}
CREATE_GLOBS = [
    "CREATE TABLE workplans_search_glob (folder_key varchar(32), pattern_key varchar(32), pattern text,"
    " plan_id bigint, PRIMARY KEY (folder_key, pattern_key))",
    "CREATE INDEX search_globs_of_plan ON workplans_search_glob (plan_id)",
]


def replace(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in ["DROP TABLE workplans_search", *CREATE[editor.connection.vendor], *CREATE_GLOBS]:
        editor.execute(statement)
    apps.get_model("workplans", "Plan").objects.update(search_is_stale=True)


def put_back(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE workplans_search")
    editor.execute("DROP TABLE workplans_search_glob")
    import_module("workplans.migrations.0002_search").create(apps, editor)
    apps.get_model("workplans", "Plan").objects.update(search_is_stale=True)


class Migration(migrations.Migration):
    dependencies = [("workplans", "0015_single_sign_on")]
    operations = [
        migrations.AlterField(
            model_name="plan",
            name="search_is_stale",
            field=models.BooleanField(default=False, help_text="It has changed since it was indexed."),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor_kind", "person")), fields=["actor", "project"], name="people_in_projects"
            ),
        ),
        migrations.RunPython(replace, put_back),
    ]
