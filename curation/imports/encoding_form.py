"""The form that asks in which encoding a table, or a ZIP archive's names, were saved."""

from typing import Any

from django import forms

# What Windows uses in each language: for Excel's CSV files, and for the names in an archive.
CODE_PAGES = {
    "Western European": ("cp1252", "cp850"),
    "Central European": ("cp1250", "cp852"),
    "Arabic": ("cp1256", "cp720"),
    "Baltic": ("cp1257", "cp775"),
    "Chinese, simplified": ("gb18030", "gb18030"),
    "Chinese, traditional": ("cp950", "cp950"),
    "Cyrillic": ("cp1251", "cp866"),
    "Greek": ("cp1253", "cp737"),
    "Hebrew": ("cp1255", "cp862"),
    "Japanese": ("cp932", "cp932"),
    "Korean": ("cp949", "cp949"),
    "Thai": ("cp874", "cp874"),
    "Turkish": ("cp1254", "cp857"),
    "Vietnamese": ("cp1258", "cp1258"),
    "Western European, older Macs": ("mac_roman", "mac_roman"),
}
LABELS = {"encoding": "Encoding of the table", "zip_encoding": "Encoding of the archive's names"}


class EncodingsForm(forms.Form):
    """It has a field for each encoding that the import lacked, or was given."""

    def __init__(self, order: dict[str, Any], wanted: list[str], data: Any = None) -> None:
        super().__init__(data, initial=order, label_suffix="")
        for column, (option, label) in enumerate(LABELS.items()):
            if option in wanted or order.get(option):
                choices = [(p[column], f"{name} ({p[column]})") for name, p in CODE_PAGES.items()]
                self.fields[option] = forms.ChoiceField(
                    label=label, choices=choices, widget=forms.Select({"form": "act"})
                )
