"""The curator's choices for a new campaign."""

from decimal import Decimal
from typing import Any

from django import forms

from annotation import money
from annotation.campaigns.pace import measure_pace
from annotation.campaigns.quoting import task_seconds
from annotation.marketplaces.base import Account, Marketplace, RemoteMarketplace
from annotation.marketplaces.wording import usual_content_warning
from annotation.models import Campaign
from annotation.stages.base import Stage
from common.errors import Refusal
from datasets.models import Project

# Prolific's recommended rates.
USUAL_WAGES = {"GBP": Decimal("9.00")}
USUAL_WAGE = Decimal("12.00")
MOST = Decimal(1_000_000)
BAD_AMOUNT = "Give an amount such as 25.00, of at most a million."


def amount_field(label: str = "", *, most: Decimal = MOST, **options: Any) -> forms.DecimalField:
    least = money.CENT if options.get("required", True) else money.ZERO
    return forms.DecimalField(
        label=label, min_value=least, max_value=most, decimal_places=2, **options
    )


def read_amount(text: str | None, **options: Any) -> Decimal:
    try:
        return Decimal(amount_field(**options).clean(text) or 0).quantize(money.CENT)
    except forms.ValidationError:
        raise Refusal(BAD_AMOUNT) from None


class CampaignForm(forms.Form):
    title = forms.CharField(max_length=80, help_text="Workers see it in the list of tasks.")
    currency = forms.RegexField(
        "^[A-Za-z]{3}$",
        initial="USD",
        error_messages={"invalid": "Give three letters, such as EUR."},
    )
    pages = forms.IntegerField()
    reward = amount_field("Reward for a task", most=Decimal(1000))
    box_bonus = amount_field(
        "Bonus for each accepted box", most=Decimal(10), required=False, help_text="Optional."
    )
    wage_floor = amount_field(
        "Wage floor, for an hour",
        most=Decimal(10_000),
        help_text="A lower reward is refused. If workers take longer, you are offered a top-up.",
    )
    budget = amount_field("Budget", help_text="With fees and bonuses. It is never exceeded.")
    only_qualified = forms.BooleanField(
        label="Only workers who are already qualified in this stage", required=False
    )
    content_warning = forms.ChoiceField(
        choices=Campaign.ContentWarning.choices,
        required=False,
        help_text="Sensitive is for what may distress; explicit for sexual or very graphic images.",
    )
    contact = forms.CharField(
        max_length=200, help_text="A name and an email address, shown with the consent text."
    )

    def __init__(
        self, project: Project, stage: Stage, market: Marketplace, account: Account, data: Any
    ) -> None:
        super().__init__(data, initial=_suggestions(project, stage, market, account))
        self.terms = {"project": project, "stage": stage.name, "marketplace": market.name}
        self.fields["pages"] = forms.IntegerField(
            label="Pages in a task",
            min_value=1,
            max_value=market.max_pages,
            help_text=f"Each has up to {stage.rules_in(project.rules).page_size} questions.",
        )
        is_remote = isinstance(market, RemoteMarketplace)
        is_asked = {
            "currency": not account.currency,
            "pages": market.max_pages > 1,
            "box_bonus": stage.most_boxes(project.rules) > 0,
            "only_qualified": is_remote,
            "content_warning": market.takes_content_warning,
            "contact": not project.rules.consent.contact,
        }
        self.fields = {name: f for name, f in self.fields.items() if is_asked.get(name, True)}
        if not is_remote:
            self.fields["title"].help_text = "For your own records."
            self.fields["reward"].label = "Pay for a page"

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()

    def clean_title(self) -> str:
        if not self.cleaned_data["title"].isprintable():
            raise forms.ValidationError("Use plain text on one line.")
        return str(self.cleaned_data["title"])

    def campaign(self) -> Campaign:
        """Not saved."""
        chosen = {
            name: value.quantize(money.CENT) if isinstance(value, Decimal) else value
            for name, value in self.cleaned_data.items()
            if value is not None and name != "contact"
        }
        return Campaign(**self.terms, **chosen)


def _suggestions(
    project: Project, stage: Stage, market: Marketplace, account: Account
) -> dict[str, Any]:
    pace, page_size = measure_pace(project, stage), stage.rules_in(project.rules).page_size
    fitting = (market.usual_task_seconds - market.overhead_seconds) / max(
        1, pace.seconds * page_size
    )
    pages = min(max(1, round(fitting)), market.max_pages)
    wage = USUAL_WAGES.get(account.currency, USUAL_WAGE)
    return {
        "title": f"{stage.title}: annotate materials in images",
        "pages": pages,
        "wage_floor": wage,
        "content_warning": usual_content_warning(project),
        "reward": money.pay_for(task_seconds(pages * page_size, pace, market), hourly_wage=wage),
    }
