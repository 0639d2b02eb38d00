"""Who belongs to a project, joining one, and showing it to the public."""

from django import forms
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from common.errors import Refusal
from curation.common.addresses import site_url
from curation.common.guards import curator, owner_button, owner_view, project_view
from curation.common.shown_once import redirect_showing, render_showing
from curation.members import membership
from curation.members.publishing import PUBLISHING_FIELDS, save_publishing
from datasets.models import Member, Project


class InvitationForm(forms.Form):
    role = forms.ChoiceField(choices=Member.Role.choices)
    note = forms.CharField(max_length=100, required=False)


class PublishingForm(forms.ModelForm[Project]):
    class Meta:
        model = Project
        fields = PUBLISHING_FIELDS
        widgets = {"description": forms.Textarea({"rows": 4})}


@project_view
def member_list(request: HttpRequest, project: Project) -> HttpResponse:
    context = {
        "project": project,
        "members": project.members.select_related("user").order_by("id"),
        "invitations": membership.open_invitations().filter(project=project),
        "roles": Member.Role.values,
    }
    return render_showing(request, "curation/members/list.html", context, "link")


@owner_button
def invite(request: HttpRequest, project: Project) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose a role, and keep the name within 100 characters.")
    path = membership.invite(project, **form.cleaned_data, owner=curator(request))
    page = reverse("members", args=[project.slug])
    return redirect_showing(request, page, "link", site_url(request) + path)


@owner_button
def withdraw_invitation(request: HttpRequest, project: Project, invitation_id: int) -> HttpResponse:
    get_object_or_404(project.invitations, pk=invitation_id).delete()
    return redirect("members", project.slug)


@owner_button
def set_role(request: HttpRequest, project: Project, member_id: int) -> HttpResponse:
    member = get_object_or_404(project.members, pk=member_id)
    role = None if "remove" in request.POST else request.POST.get("role", "")
    if role is not None and role not in Member.Role.values:
        raise Refusal("Choose a role.")
    membership.set_role(member, role, owner=curator(request))
    return redirect("home") if member.user == request.user else redirect("members", project.slug)


@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses it up, so that a mail scanner's visit does not."""
    found, problem = membership.find_invitation(secret), ""
    if found and request.method == "POST":
        try:
            if request.user.is_authenticated:
                membership.accept(found, curator(request))
            else:
                name = request.POST.get("username", "").strip()
                auth.login(request, membership.accept_as_newcomer(found, name))
            return redirect(found.project)
        except Refusal as refusal:
            problem = str(refusal)
    context = {"invitation": found, "problem": problem if found else membership.SPENT}
    return render(
        request, "curation/members/invitation.html", context, status=200 if found else 403
    )


@owner_view
def publishing(request: HttpRequest, project: Project) -> HttpResponse:
    form = PublishingForm(
        request.POST or None, label_suffix="", instance=Project.objects.get(pk=project.pk)
    )
    if form.is_valid():
        save_publishing(project, form.cleaned_data)
        messages.success(
            request, f"Saved. The project is {'public' if project.is_published else 'private'}."
        )
        return redirect("publishing", project.slug)
    context = {
        "project": project,
        "form": form,
        "address": site_url(request) + project.get_absolute_url(),
    }
    return render(request, "curation/members/publishing.html", context)
