from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workspaces", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="workspace",
            name="ci_changes_need_approval",
            field=models.BooleanField(default=True, verbose_name="CI changes need approval"),
        ),
    ]
