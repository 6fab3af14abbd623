from django.db import migrations, models

import runs.modes


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0009_move_models"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="mode",
            field=models.CharField(choices=runs.modes.mode_choices, max_length=20),
        ),
    ]
