"""The page on which an image's metadata is corrected."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from common.errors import Refusal
from curation.common.guards import project_view
from curation.filters.explorer import MAX_YEAR
from datasets.importers.metadata import corrections
from datasets.models import EXTRA, Image, Project


class CorrectionForm(forms.Form):
    title = forms.CharField()
    artist = forms.CharField()
    date_text = forms.CharField(label="Date", help_text="Such as “ca. 1650”. The years follow it")
    year_from = forms.IntegerField(label="First year", min_value=-MAX_YEAR, max_value=MAX_YEAR)
    year_to = forms.IntegerField(label="Last year", min_value=-MAX_YEAR, max_value=MAX_YEAR)
    gallery = forms.CharField()
    accession_number = forms.CharField()
    licence = forms.CharField()
    source_url = forms.CharField(label="Address")

    def __init__(self, image: Image, data: Any) -> None:
        super().__init__(data, initial=corrections.values_of(image), label_suffix="")
        for name in dict.fromkeys([*self.initial, *image.corrections]):
            if name.startswith(EXTRA):
                self.fields[name] = forms.CharField(label=name.removeprefix(EXTRA))
        for number, (name, field) in enumerate(self.fields.items()):
            # So that only what was changed on this page is saved, whatever others have saved since.
            field.required, field.show_hidden_initial = False, True
            if "\n" in str(self.initial.get(name)):
                field.widget = forms.Textarea({"rows": 3})
            field.widget.attrs["id"] = f"field-{number}"
            if name in image.corrections:
                field.help_text = f"As imported: {image.corrections[name] or 'none'}"

    def changes(self) -> dict[str, Any]:
        shown = {name: self.data.get(self[name].html_initial_name, "") for name in self.fields}
        changed = [name for name in self.changed_data if self[name].data != shown[name]]
        return corrections.record_of({name: self.cleaned_data[name] for name in changed})


@project_view
def correct_image(request: HttpRequest, project: Project, image_id: int) -> HttpResponse:
    image = get_object_or_404(project.images, pk=image_id)
    form, takes_back = CorrectionForm(image, request.POST or None), "as_imported" in request.POST
    if takes_back or form.is_valid():
        try:
            values = corrections.record_of(image.corrections) if takes_back else form.changes()
            corrections.correct(image, values)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved.")
            return redirect("image", project.slug, image.pk)
    context = {"project": project, "image": image, "form": form}
    return render(request, "curation/explorer/correct_image.html", context)
