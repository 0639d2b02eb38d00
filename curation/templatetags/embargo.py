from django import template

from curation.common.embargo import Embargo, embargo_for
from curation.common.guards import ProjectRequest
from datasets.models import Project

register = template.Library()


@register.simple_tag
def public_embargo(request: ProjectRequest, project: Project) -> Embargo:
    """Whoever is looking."""
    return embargo_for(project) if request.access.is_member else request.embargo
