from django.db import migrations

from runs.migrations._moved_models import AdoptModels


class Migration(migrations.Migration):
    dependencies = [("workflows", "0001_initial")]

    operations = [AdoptModels()]
