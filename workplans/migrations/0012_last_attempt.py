from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def copy_from_alerts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for destination in apps.get_model("workplans", "Destination").objects.all():
        if tried := destination.alerts.filter(attempts__gt=0).order_by("pk").last():
            destination.last_attempt = tried.error or "sent"
            destination.save(update_fields=["last_attempt"])


class Migration(migrations.Migration):
    dependencies = [("workplans", "0011_repository_of_changes")]

    operations = [
        migrations.AddField(
            model_name="destination",
            name="last_attempt",
            field=models.CharField(
                default="none yet", editable=False, help_text="How the last alert or test went.", max_length=200
            ),
        ),
        migrations.RunPython(copy_from_alerts, migrations.RunPython.noop),
    ]
