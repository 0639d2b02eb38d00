from django import template

from curation.embargo import embargo_for
from datasets.models import Project

register = template.Library()


@register.filter
def withheld_from_the_public(project: Project) -> str:
    return embargo_for(project).notice
