from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_model_call_retries")]

    operations = [
        migrations.AddField("attempt", "uploads", models.PositiveIntegerField(default=0)),
        migrations.AddField("work", "file_count", models.PositiveIntegerField(default=0)),
        migrations.RunSQL(
            "UPDATE runs_work SET file_count = jsonb_array_length(changed_files)",
            reverse_sql=migrations.RunSQL.noop,
        ),
    ]
