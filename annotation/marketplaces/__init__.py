from annotation.marketplaces.base import Marketplace, Refused, RemoteMarketplace
from annotation.marketplaces.invitations import Invitations
from annotation.marketplaces.mturk import MTurk
from annotation.marketplaces.prolific import Prolific
from annotation.models import Campaign
from common.errors import Refusal

MARKETPLACES: dict[str, Marketplace] = {m.name: m for m in (Prolific(), Invitations(), MTurk())}
REMOTE = {name: m for name, m in MARKETPLACES.items() if isinstance(m, RemoteMarketplace)}


def require_settings(market: Marketplace) -> None:
    if missing := market.missing_settings():
        raise Refused(f"{market.title} is not set up. Restart with {' and '.join(missing)} set.")


def remote_of(campaign: Campaign) -> RemoteMarketplace:
    if campaign.marketplace not in REMOTE:
        raise Refusal(
            "That is for a campaign on a marketplace. Invited workers are paid by payout."
        )
    return REMOTE[campaign.marketplace]


def connect(campaign: Campaign) -> RemoteMarketplace:
    """The campaign's marketplace, if it can be called. Raises Refused."""
    market = remote_of(campaign)
    require_settings(market)
    # Or a campaign tried in a sandbox would go on with real money.
    if market.endpoint != campaign.endpoint:
        raise Refused(
            f"This campaign was made on {campaign.endpoint}, and the endpoint is now "
            f"{market.endpoint}. Set it back for this campaign to go on."
        )
    return market
