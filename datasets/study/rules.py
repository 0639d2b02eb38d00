"""The thresholds and sizes under which a study is run."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class PresenceRules(Section):
    votes: int = Field(
        ge=1, le=25, title="Votes", description="At most; asking stops once the outcome is sure."
    )
    threshold: float = Field(
        gt=0, le=1, title="Present at", description="The share of yes votes, such as 0.8."
    )
    page_size: int = Field(ge=1, le=100, title="Images on a page")


class ClicksRules(Section):
    max_instances: int = Field(
        ge=1, le=50, title="Instances", description="At most, per material and image."
    )
    trusted_only: bool = Field(
        title="Trusted workers only", description="Trust them on the Workers page."
    )
    page_size: int = Field(ge=1, le=100, title="Images on a page")


class FineRules(Section):
    votes: int = Field(
        ge=1, le=25, title="Votes", description="At most; asking stops once the outcome is sure."
    )
    threshold: float = Field(
        gt=0.5, le=1, title="Settled at", description="The share for one label, above 0.5."
    )
    skip_up_to_area: int = Field(
        ge=0, title="Skip boxes up to", description="Width × height, in px²."
    )
    page_size: int = Field(ge=1, le=100, title="Regions on a page")


class OutlineRules(Section):
    method: Literal["sam", "grabcut", "grabcut-box"] = Field(
        title="Method", description="For new outlines; those already made stay."
    )


class LeaseRules(Section):
    minutes: int = Field(
        ge=2, le=240, title="Minutes", description="An idle page then goes back to the queue."
    )


class Rules(Section):
    presence: PresenceRules = Field(title="Presence")
    clicks: ClicksRules = Field(title="Extreme clicks")
    fine: FineRules = Field(title="Fine labels")
    outlines: OutlineRules = Field(title="Outlines")
    leases: LeaseRules = Field(title="Leases")

    @property
    def one_vote_settles(self) -> bool:
        return 1 in (self.presence.votes, self.fine.votes)
