import re

from django.db import models

VERSION = re.compile(r"(.{1,20}?) v[0-9]")
CORRECTED = re.compile(r"(^|, )corrected$")


class Maker(models.Model):
    """What made a box, an outline or a fine label: a model's version, or a method of outlining.

    The key is the text that pages and exports show, so they need no join. Projects share the rows.
    """

    name = models.CharField(primary_key=True, max_length=40, help_text="Such as “detector v3”")
    kind = models.CharField(max_length=20, blank=True, help_text="Of the model behind it, if any")
    is_corrected = models.BooleanField(default=False, help_text="By a person")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> "Maker":
        """The one place that reads a name, since a file can bring any."""
        version = VERSION.match(name)
        meant = {
            "kind": version[1] if version else "",
            "is_corrected": bool(CORRECTED.search(name)),
        }
        return cls.objects.get_or_create(name=name, defaults=meant)[0]

    def corrected(self) -> "Maker":
        """It still names the model behind it, which must not be scored against it."""
        return (
            self if self.is_corrected else self.named(f"{self.name[:29].rstrip(', ')}, corrected")
        )
