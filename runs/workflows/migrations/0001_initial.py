from django.db import migrations

from runs.migrations._moved_models import AdoptModels


class Migration(migrations.Migration):
    dependencies = [("runs", "0008_queued_mail")]

    operations = [AdoptModels()]
