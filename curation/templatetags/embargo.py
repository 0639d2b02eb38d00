from django import template

from curation.common.embargo import Embargo, embargo_for
from datasets.models import Project

register = template.Library()


@register.filter
def embargo(project: Project) -> Embargo:
    """The public's, whoever is looking."""
    return embargo_for(project)
